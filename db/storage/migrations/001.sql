-- Problems, configs, tools, samples and binaries are JSON, as in `--json`.
-- Times are in microseconds. `recorded` is UTC, in ISO 8601 with microseconds.

-- Results that may be compared with each other.
CREATE TABLE series (
  id INTEGER PRIMARY KEY,
  problem TEXT NOT NULL,
  target TEXT NOT NULL,
  device_kind TEXT NOT NULL,
  device TEXT NOT NULL,
  device_id TEXT NOT NULL,
  cache TEXT NOT NULL,
  UNIQUE (problem, target, device_kind, device, device_id, cache)
);

CREATE TABLE toolsets (
  id INTEGER PRIMARY KEY,
  tools TEXT NOT NULL UNIQUE
);

-- Rows of the tables from here to `winners` are only ever added. Their unique
-- keys make adding one twice harmless, so databases merge in any order.
CREATE TABLE trials (
  id INTEGER PRIMARY KEY,
  series INTEGER NOT NULL REFERENCES series,
  config TEXT NOT NULL,
  recorded TEXT NOT NULL,
  toolset INTEGER NOT NULL REFERENCES toolsets,
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  time_us REAL,
  samples_us TEXT NOT NULL,
  verification TEXT NOT NULL,
  binary_hash TEXT NOT NULL,
  binary TEXT NOT NULL,
  UNIQUE (series, config, recorded)
);

CREATE TABLE comparisons (
  id INTEGER PRIMARY KEY,
  series INTEGER NOT NULL REFERENCES series,
  recorded TEXT NOT NULL,
  toolset INTEGER NOT NULL REFERENCES toolsets,
  entrants TEXT NOT NULL,
  UNIQUE (series, recorded, entrants)
);

-- Winners timed again under a label.
CREATE TABLE history (
  id INTEGER PRIMARY KEY,
  series INTEGER NOT NULL REFERENCES series,
  config TEXT NOT NULL,
  recorded TEXT NOT NULL,
  toolset INTEGER NOT NULL REFERENCES toolsets,
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  time_us REAL,
  samples_us TEXT NOT NULL,
  verification TEXT NOT NULL,
  binary_hash TEXT NOT NULL,
  binary TEXT NOT NULL,
  label TEXT NOT NULL,
  UNIQUE (series, config, recorded, label)
);

-- Labels at which a config's history starts a new baseline.
CREATE TABLE acceptances (
  series INTEGER NOT NULL REFERENCES series,
  config TEXT NOT NULL,
  label TEXT NOT NULL,
  PRIMARY KEY (series, config, label)
) WITHOUT ROWID;

-- Configs worth trying that nobody has timed.
CREATE TABLE suggestions (
  problem TEXT NOT NULL,
  target TEXT NOT NULL,
  config TEXT NOT NULL,
  PRIMARY KEY (problem, target, config)
) WITHOUT ROWID;

-- Derived from trials and comparisons whenever they grow, so that a lookup
-- reads one row. `kind` is the problem without its sizes.
CREATE TABLE winners (
  series INTEGER PRIMARY KEY REFERENCES series,
  trial INTEGER NOT NULL REFERENCES trials,
  time_us REAL NOT NULL,
  kind TEXT NOT NULL,
  sizes TEXT NOT NULL
);
CREATE INDEX winners_by_kind ON winners (kind, sizes);
