-- A database of format 1, as xetune wrote it. It must open in every release.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO series VALUES(1,'{"dtype":"f16","k":64,"kernel":"matmul","m":64,"n":64,"out":"f32"}','b580','cpu','cpu','AMD EPYC','cold');
CREATE TABLE toolsets (
  id INTEGER PRIMARY KEY,
  tools TEXT NOT NULL UNIQUE
);
INSERT INTO toolsets VALUES(1,'{"llvm":"22.1.8","lowering":"035983ef6447","ocloc":"26.27.039122","xetune":"0.1.0"}');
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
INSERT INTO trials VALUES(1,1,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-25T13:54:04.973471Z',1,'ok','',181.10400014847982674,'[184.51599953550613,139.09100016462617,143.12800067273201,8875.661000274704,167.06299993529683,183.84400027571246,160.7410003998666,178.3640000212472,211.01600032125134,29509.531000257994]','cpu, in full','b1d09844398c69fda6f3e78b8756359a15b4ef73af106554e1befb88fe89df71','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(2,1,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":3,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":3,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-25T13:54:05.341780Z',1,'ok','',203.88200027809944003,'[237.71500036673388,203.37100067990832,203.88200027809944]','cpu, in full','5c8991df3c247bf30aa69baf967dad00a3b94e226e74624dc436e474e650cc0b','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(3,1,'{"dpas_m":8,"grf":256,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":3,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":3,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-25T13:54:05.897520Z',1,'ok','',177.36700010573258623,'[171.4609998089145,175.89900016901083,28592.78399955656,168.3450000200537,20678.163999946264,224.87099977297476,440.5649997352157,178.83500004245434,170.96000010496937,169.59799995674985]','cpu, in full','b0142d1d91a0181e7cd72845e7603306be3c1156b93b730766f0345fe2bc65df','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":256,"spill_bytes":0}');
CREATE TABLE comparisons (
  id INTEGER PRIMARY KEY,
  series INTEGER NOT NULL REFERENCES series,
  recorded TEXT NOT NULL,
  toolset INTEGER NOT NULL REFERENCES toolsets,
  entrants TEXT NOT NULL,
  UNIQUE (series, recorded, entrants)
);
INSERT INTO comparisons VALUES(1,1,'2026-12-25T13:54:08.026969Z',1,'[{"config":{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8},"samples_us":[8986.148000076355,183.4739996411372,199.4639997064951,161.81299997697352,192.58099928265437,147.0950001021265,159.47899919410702,169.06699966057204,163.23599993484095,183.4840004448779,187.1800004664692,165.13899936398957,162.0130005903775,163.005999638699,168.3549999142997,228.64799939270597,172.31300080311485,179.54599934455473,147.09599963680375,204.12199955899268,189.42399947263766,163.73600010410883,191.11800065729767,166.742000146769,166.59199991408968,167.22299915272743,155.4710006530513,185.98800033942098,199.55400057369843,176.3199998094933],"time_us":170.69000023184344},{"config":{"dpas_m":8,"grf":256,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":3,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":3,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8},"samples_us":[2529.9479993918794,184.79600021237275,166.93300040060421,166.64200029481435,165.2390001254389,169.46699997788528,172.46300012629945,163.93700025219005,174.99800014775246,179.91699951380724,208.94099998258753,210.07399936934235,185.4269994510105,205.0440007224097,208.0590002151439,187.9719993667095,200.60599945281865,207.32800021505682,188.15200019162148,203.14099947427167,203.17100006650435,210.87499953864608,231.02199975255644,34717.17299999,213.57999958127039,162.394000653876,261.84999933320796,185.70799966255436,228.72799945616862,204.30299991858192],"time_us":201.87349946354516}]');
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
INSERT INTO winners VALUES(1,1,170.69000023184344172,'{"dtype":"f16","kernel":"matmul","out":"f32"}','1 64 64 64');
CREATE INDEX winners_by_kind ON winners (kind, sizes);
COMMIT;
PRAGMA application_id = 1483035758;
PRAGMA user_version = 1;
