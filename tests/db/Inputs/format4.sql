-- A database of format 4, as xetune wrote it. It must open in every release.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE toolsets (
  id INTEGER PRIMARY KEY,
  tools TEXT NOT NULL UNIQUE
);
INSERT INTO toolsets VALUES(1,'{"llvm":"22.1.8","lowering":"a9ad5924c528","ocloc":"26.27.039122","verifier":"a109ae9f68e3","xetune":"0.1.0"}');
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
INSERT INTO trials VALUES(1,1,'{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":16,"wg_1":64}','2026-12-29T17:01:10.962981Z',1,'ok','',4.4191039796579998366,'[]','','88d0c11ed17b36871ff3622d5d02b3fd0f76ef42f3945f36adc1e52fe321e7e4','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(2,2,'{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":8,"wg_1":64}','2026-12-29T17:01:11.159227Z',1,'ok','',4.5859025274717861719,'[]','','7ba77e62f4110dc471be808f2fb2e90103d92cd11a996d2386ba2c3418347eb8','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(3,3,'{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":16,"wg_1":64}','2026-12-29T17:01:11.163013Z',1,'ok','',4.5150296009046044787,'[]','','9cf5f465bc9a1498a5b81dac9f539bb7e0f9958c5f1aea7a1adf6785186810a9','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(4,4,'{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":8,"wg_1":64}','2026-12-29T17:01:11.175602Z',1,'ok','',4.6218420298820523939,'[]','','6ee7e45f223f23d8ee2438c7acaf6d94d94ef8b0f48027f5b4a15f75d61f8ba1','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(5,1,'{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":16,"wg_1":64}','2026-12-29T17:01:11.273878Z',1,'ok','',4.4191039796579998366,'[]','cpu, in full','88d0c11ed17b36871ff3622d5d02b3fd0f76ef42f3945f36adc1e52fe321e7e4','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(6,3,'{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":16,"wg_1":64}','2026-12-29T17:01:11.294198Z',1,'ok','',4.5150296009046044787,'[]','cpu, in full','9cf5f465bc9a1498a5b81dac9f539bb7e0f9958c5f1aea7a1adf6785186810a9','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(7,2,'{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":8,"wg_1":64}','2026-12-29T17:01:11.321942Z',1,'ok','',4.5859025274717861719,'[]','cpu, in full','7ba77e62f4110dc471be808f2fb2e90103d92cd11a996d2386ba2c3418347eb8','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(8,4,'{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":8,"wg_1":64}','2026-12-29T17:01:11.347840Z',1,'ok','',4.6218420298820523939,'[]','cpu, in full','6ee7e45f223f23d8ee2438c7acaf6d94d94ef8b0f48027f5b4a15f75d61f8ba1','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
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
INSERT INTO winners VALUES(1,5,4.4191039796579998366,'{"dtype":"f16","kernel":"softmax","shape":[0,0]}','1 64');
INSERT INTO winners VALUES(2,7,4.5859025274717861719,'{"dtype":"f16","kernel":"softmax","shape":[0,0]}','25 64');
INSERT INTO winners VALUES(3,6,4.5150296009046044787,'{"dtype":"f16","kernel":"softmax","shape":[0,0]}','5 64');
INSERT INTO winners VALUES(4,8,4.6218420298820523939,'{"dtype":"f16","kernel":"softmax","shape":[0,0]}','40 64');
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
INSERT INTO series VALUES(1,'{"at":{"shape0":1},"dtype":"f16","kernel":"softmax","shape":["1..40",64]}','b580','model','model','','cold','builtin');
INSERT INTO series VALUES(2,'{"at":{"shape0":25},"dtype":"f16","kernel":"softmax","shape":["1..40",64]}','b580','model','model','','cold','builtin');
INSERT INTO series VALUES(3,'{"at":{"shape0":5},"dtype":"f16","kernel":"softmax","shape":["1..40",64]}','b580','model','model','','cold','builtin');
INSERT INTO series VALUES(4,'{"at":{"shape0":40},"dtype":"f16","kernel":"softmax","shape":["1..40",64]}','b580','model','model','','cold','builtin');
INSERT INTO series VALUES(5,'{"dtype":"f16","kernel":"softmax","shape":["1..40",64]}','b580','model','model','','cold','builtin');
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
INSERT INTO dispatches VALUES(1,5,'2026-12-29T17:01:11.376529Z',1,'[{"config":{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":16,"wg_1":64},"from":1,"to":8},{"config":{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":8,"wg_1":64},"from":9,"to":40}]','[[1,4.419103979658],[5,4.5150296009046045],[25,4.585902527471786],[40,4.621842029882052]]','cpu, at shape0 = 1, 5, 25, 40');
CREATE INDEX winners_by_kind ON winners (kind, sizes);
COMMIT;
PRAGMA application_id = 1483035758;
PRAGMA user_version = 4;
