-- A series belongs to a compiler's name. SQLite cannot change a unique key, so
-- the table is made again, with the same ids.
CREATE TABLE series_by_compiler (
  id INTEGER PRIMARY KEY,
  problem TEXT NOT NULL,
  target TEXT NOT NULL,
  device_kind TEXT NOT NULL,
  device TEXT NOT NULL,
  device_id TEXT NOT NULL,
  cache TEXT NOT NULL,
  compiler TEXT NOT NULL,
  UNIQUE (problem, target, device_kind, device, device_id, cache, compiler)
);
INSERT INTO series_by_compiler SELECT *, 'builtin' FROM series;
DROP TABLE series;
-- Or else a user's view of the dropped table would stop the renaming.
PRAGMA legacy_alter_table = ON;
ALTER TABLE series_by_compiler RENAME TO series;
PRAGMA legacy_alter_table = OFF;
