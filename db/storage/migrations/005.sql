-- The code of the trials that have led a search. `interface` has its tensors and
-- launches as a bundle's manifest does, and `hash` covers the other columns.
CREATE TABLE code (
  hash TEXT PRIMARY KEY,
  interface TEXT NOT NULL,
  spirv BLOB NOT NULL,
  native BLOB NOT NULL
);
ALTER TABLE trials ADD COLUMN code TEXT REFERENCES code;

-- For a timeout, the seconds that were allowed.
ALTER TABLE trials ADD COLUMN timeout_s REAL;
ALTER TABLE history ADD COLUMN timeout_s REAL;

-- The series that a run of `bench` has set out to time, as JSON. The run deletes
-- its rows when it ends.
CREATE TABLE pending (
  label TEXT NOT NULL,
  recorded TEXT NOT NULL,
  series TEXT NOT NULL,
  PRIMARY KEY (label, recorded, series)
) WITHOUT ROWID;

-- What run files have called each problem. Rows are only ever added.
CREATE TABLE names (
  problem TEXT NOT NULL,
  name TEXT NOT NULL,
  PRIMARY KEY (problem, name)
) WITHOUT ROWID;
