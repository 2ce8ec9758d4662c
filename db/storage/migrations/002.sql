-- How far each shard of a run has come, so that a merge can name the missing
-- ones. `run` is a hash of the run's problems, and `shard` counts from 1. Of two
-- rows for one shard the later is kept, so these too merge in any order.
CREATE TABLE shards (
  run TEXT NOT NULL,
  count INTEGER NOT NULL,
  shard INTEGER NOT NULL,
  finished INTEGER NOT NULL,
  recorded TEXT NOT NULL,
  PRIMARY KEY (run, count, shard)
) WITHOUT ROWID;
