-- A database of format 3, as xetune wrote it. It must open in every release.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE toolsets (
  id INTEGER PRIMARY KEY,
  tools TEXT NOT NULL UNIQUE
);
INSERT INTO toolsets VALUES(1,'{"llvm":"22.1.8","lowering":"cfe92967a626","ocloc":"26.27.039122","verifier":"1eb36181e59d","xetune":"0.1.0"}');
INSERT INTO toolsets VALUES(2,'{"compiler":"22.1.8","llvm":"22.1.8","lowering":"cfe92967a626","ocloc":"26.27.039122","verifier":"1eb36181e59d","xetune":"0.1.0"}');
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
INSERT INTO trials VALUES(1,1,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":16,"wg_swizzle":4}','2026-12-27T14:01:05.487134Z',1,'ok','',4.5985166451193375536,'[]','cpu, in full','289527122c38de212f4f6e61e8f173e13122382c702a8c0166820c6e197e644f','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(2,2,'{"dpas_m":8,"grf":256,"k_tile":16,"load_a_k":16,"load_a_m":8,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":16,"prefetch_a_m":8,"prefetch_a_nb":0,"prefetch_b_k":8,"prefetch_b_n":16,"prefetch_b_nb":0,"sg_layout_m":1,"sg_layout_n":1,"sg_m":32,"sg_n":32,"split_k":1,"wg_m":32,"wg_n":32,"wg_swizzle":1}','2026-12-27T14:01:06.161730Z',2,'ok','',7.0197074355155448799,'[]','cpu, in full','3fd3cdc646efd2f13fe3889eabc42f6601cdf3f61d61c3c313c10edc6a406185','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":256,"spill_bytes":0}');
CREATE TABLE comparisons (
  id INTEGER PRIMARY KEY,
  series INTEGER NOT NULL REFERENCES series,
  recorded TEXT NOT NULL,
  toolset INTEGER NOT NULL REFERENCES toolsets,
  entrants TEXT NOT NULL,
  UNIQUE (series, recorded, entrants)
);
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
CREATE TABLE acceptances (
  series INTEGER NOT NULL REFERENCES series,
  config TEXT NOT NULL,
  label TEXT NOT NULL,
  PRIMARY KEY (series, config, label)
) WITHOUT ROWID;
CREATE TABLE suggestions (
  problem TEXT NOT NULL,
  target TEXT NOT NULL,
  config TEXT NOT NULL,
  PRIMARY KEY (problem, target, config)
) WITHOUT ROWID;
CREATE TABLE winners (
  series INTEGER PRIMARY KEY REFERENCES series,
  trial INTEGER NOT NULL REFERENCES trials,
  time_us REAL NOT NULL,
  kind TEXT NOT NULL,
  sizes TEXT NOT NULL
);
INSERT INTO winners VALUES(1,1,4.5985166451193375536,'{"dtype":"f16","kernel":"matmul","out":"f32"}','1 32 32 96');
INSERT INTO winners VALUES(2,2,7.0197074355155448799,'{"dtype":"f16","kernel":"matmul","out":"f32"}','1 32 32 96');
CREATE TABLE shards (
  run TEXT NOT NULL,
  count INTEGER NOT NULL,
  shard INTEGER NOT NULL,
  finished INTEGER NOT NULL,
  recorded TEXT NOT NULL,
  PRIMARY KEY (run, count, shard)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS "series" (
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
INSERT INTO series VALUES(1,'{"dtype":"f16","k":96,"kernel":"matmul","m":32,"n":32,"out":"f32"}','b580','model','model','','cold','builtin');
INSERT INTO series VALUES(2,'{"dtype":"f16","k":96,"kernel":"matmul","m":32,"n":32,"out":"f32"}','b580','model','model','','cold','stock');
CREATE INDEX winners_by_kind ON winners (kind, sizes);
COMMIT;
PRAGMA application_id = 1483035758;
PRAGMA user_version = 3;
