-- The kernels that were chosen for a range, and where each serves. Rows are
-- only ever added, and the newest of a series stands.
CREATE TABLE dispatches (
  id INTEGER PRIMARY KEY,
  series INTEGER NOT NULL REFERENCES series,
  recorded TEXT NOT NULL,
  toolset INTEGER NOT NULL REFERENCES toolsets,
  entries TEXT NOT NULL,
  times_us TEXT NOT NULL,
  verification TEXT NOT NULL,
  UNIQUE (series, recorded, entries)
);
