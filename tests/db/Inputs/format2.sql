-- A database of format 2 with every kind of record, as xetune wrote it. The GPU's
-- times are made up. It must open in every release.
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
INSERT INTO series VALUES(2,'{"dtype":"f16","k":64,"kernel":"matmul","m":64,"n":64,"out":"f32"}','b580','model','model','','cold');
INSERT INTO series VALUES(3,'{"dtype":"f16","kernel":"softmax","shape":[8,64]}','max1100','model','model','','warm');
INSERT INTO series VALUES(4,'{"constraints":["cache % 32 == 0 || cache < n / 4"],"file":"scale.mlir","hash":"c238c0299d248d90","kernel":"custom","knobs":{"cache":[16,32,48,1024],"factor":[3]},"launch":{"block":["cache"],"grid":["ceildiv(n, cache)"]},"reference":{"file":"triple.mlir","text":"func.func @triple(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) {\n  %three = arith.constant 3.0 : f32\n  affine.for %i = 0 to ${n} {\n    %x = affine.load %X[%i] : memref<${n}xf32>\n    %y = arith.mulf %x, %three : f32\n    affine.store %y, %Y[%i] : memref<${n}xf32>\n  }\n  return\n}\n"},"sizes":{"n":100},"text":"// Y = factor X at lane level. A ${placeholder} in a comment is left alone.\ngpu.module @m {\n  gpu.func @scale(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) kernel {\n    %i = gpu.global_id x\n    %n = arith.constant ${n} : index\n    %factor = arith.constant ${factor}.0 : f32\n    %inside = arith.cmpi ult, %i, %n : index\n    scf.if %inside {\n      %x = memref.load %X[%i] : memref<${n}xf32>\n      %y = arith.mulf %x, %factor : f32\n      memref.store %y, %Y[%i] : memref<${n}xf32>\n    }\n    gpu.return\n  }\n}\n"}','b580','model','model','','cold');
INSERT INTO series VALUES(5,'{"dtype":"f16","k":64,"kernel":"matmul","m":64,"n":64,"out":"f32"}','b580','gpu','opencl:made up','8086:e20b','cold');
CREATE TABLE toolsets (
  id INTEGER PRIMARY KEY,
  tools TEXT NOT NULL UNIQUE
);
INSERT INTO toolsets VALUES(1,'{"llvm":"22.1.8","lowering":"6422a07b4838","ocloc":"26.27.039122","xetune":"0.1.0"}');
INSERT INTO toolsets VALUES(2,'{"driver":"25.1","llvm":"22.1.8","lowering":"6422a07b4838","ocloc":"26.27.039122","xetune":"0.1.0"}');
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
INSERT INTO trials VALUES(1,1,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-26T20:59:38.064578Z',1,'ok','',257.74299996328409179,'[245.99099992883566,4774.8680000268,209.44200002759317,3190.7320000073014,269.4949999977325,4468.293999934758,203.32099995812314,208.39000001160457,198.96200001312536,231.3729999059433,4249.944999969557,4682.303999970827]','cpu, in full','b1d09844398c69fda6f3e78b8756359a15b4ef73af106554e1befb88fe89df71','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(2,1,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":16,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":2,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":16,"wg_n":16,"wg_swizzle":4}','2026-12-26T20:59:38.174323Z',1,'ok','',147.94649996474618092,'[3715.5649999931484,150.54099992539705,153.1569999997373,124.73399999635149,133.75100002122053,142.10599999842088,142.43700002225523,158.9180000109991,145.35200000409532,3304.1340000181663,5005.510000046343,116.93900000864232]','cpu, in full','027446b1bc5f224ae3ea7e5bfafd3ebe7af4b270c248858f1d8d4d6d62f09450','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(3,2,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-26T20:59:39.319793Z',1,'ok','',4.3770271522320642887,'[]','cpu, in full','b1d09844398c69fda6f3e78b8756359a15b4ef73af106554e1befb88fe89df71','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(4,2,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":16,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":2,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":16,"wg_n":16,"wg_swizzle":4}','2026-12-26T20:59:39.326141Z',1,'ok','',4.4094512480919085817,'[]','','027446b1bc5f224ae3ea7e5bfafd3ebe7af4b270c248858f1d8d4d6d62f09450','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(5,3,'{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":1,"wg_1":64}','2026-12-26T20:59:40.120539Z',1,'ok','',4.6594070394900368725,'[]','cpu, in full','05acf0fbacd305892b41458bed0dd5d77408459fca22b6bb3fde0c8bbab2fa4a','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(6,4,'{"cache":32,"factor":3,"grf":256}','2026-12-26T20:59:40.736326Z',1,'ok','',4.6574169216555461048,'[]','cpu, in full','1893c934ff501313a381d9aca4ad6d65e6d854555e67fc9349d03a34b01344db','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":256,"spill_bytes":0}');
INSERT INTO trials VALUES(7,5,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-26T20:59:38.064578Z',2,'ok','',5.0,'[4.5,5.0,5.5]','made up','b1d09844398c69fda6f3e78b8756359a15b4ef73af106554e1befb88fe89df71','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(8,5,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":2,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-26T20:59:38.064578Z',2,'compile_error','ocloc: no luck',NULL,'[]','','b1d09844398c69fda6f3e78b8756359a15b4ef73af106554e1befb88fe89df71','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(9,5,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":3,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-26T20:59:38.064578Z',2,'wrong_result','3 of 4096 elements are wrong',NULL,'[]','','b1d09844398c69fda6f3e78b8756359a15b4ef73af106554e1befb88fe89df71','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(10,5,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":4,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-26T20:59:38.064578Z',2,'crash','the worker died: Killed',NULL,'[]','','b1d09844398c69fda6f3e78b8756359a15b4ef73af106554e1befb88fe89df71','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(11,5,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":5,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-26T20:59:38.064578Z',2,'timeout','no answer within 120 s',NULL,'[]','','b1d09844398c69fda6f3e78b8756359a15b4ef73af106554e1befb88fe89df71','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
CREATE TABLE comparisons (
  id INTEGER PRIMARY KEY,
  series INTEGER NOT NULL REFERENCES series,
  recorded TEXT NOT NULL,
  toolset INTEGER NOT NULL REFERENCES toolsets,
  entrants TEXT NOT NULL,
  UNIQUE (series, recorded, entrants)
);
INSERT INTO comparisons VALUES(1,1,'2026-12-26T20:59:38.685551Z',1,'[{"config":{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":16,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":2,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":16,"wg_n":16,"wg_swizzle":4},"samples_us":[2496.392000011838,4750.631999968391,4187.467999940964,135.89399998181761,4540.568999914285,4510.9530000218,136.69599991317227,4542.391999962092,503.2120000123541,139.57099997696787,162.00300001401047,163.7059999666235,169.60699997525808,170.4190000282324,153.09600007640256,153.27599999181984,4820.582999968792,159.9390000137646,179.95700000028592,4209.579000075792,4790.646999936143,177.10099996293138,224.8609999924156,165.47000006994494,140.823999913664,4613.064999944072,4823.117999990245,166.46199992464972,147.91699993566,2733.646000024237,158.04500003469002,159.48900011153455,135.42399995003507],"time_us":170.4190000282324},{"config":{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8},"samples_us":[196.0669999334641,4677.41499994645,224.91099991839292,195.35600006292952,4615.909999984069,210.24300008321006,218.26900001542526,4417.658999955165,213.26000000954082,225.40200006915256,194.41400002051523,272.31000001393113,3315.5659999692944,4653.350000012324,204.0320000560314,198.1999999998152,239.39800007610756,3043.977999936942,3325.3240000021833,4737.516999966829,234.8189999565875,188.72400005420786,4784.316000041144,231.55300004873425,216.74499998880492,4444.659000000684,4591.785000002346,287.597999999889,4380.1389999771345,240.50000001807348,260.00600007591856,4500.15399997028,1359.4549999424999],"time_us":260.00600007591856}]');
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
INSERT INTO history VALUES(1,1,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":16,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":2,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":16,"wg_n":16,"wg_swizzle":4}','2026-12-26T20:59:41.210083Z',1,'ok','',2213.0830000151036074,'[137.6779999873179,5019.545999971342,2213.0830000151036]','cpu, in full','027446b1bc5f224ae3ea7e5bfafd3ebe7af4b270c248858f1d8d4d6d62f09450','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}','before');
INSERT INTO history VALUES(2,2,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-26T20:59:41.417811Z',1,'ok','',4.3770271522320642887,'[4.377027152232064]','cpu, in full','b1d09844398c69fda6f3e78b8756359a15b4ef73af106554e1befb88fe89df71','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}','before');
INSERT INTO history VALUES(3,3,'{"grf":128,"inst_1":64,"sg_0":1,"sg_1":64,"wg_0":1,"wg_1":64}','2026-12-26T20:59:41.453911Z',1,'ok','',4.6594070394900368725,'[4.659407039490037]','cpu, in full','05acf0fbacd305892b41458bed0dd5d77408459fca22b6bb3fde0c8bbab2fa4a','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}','before');
INSERT INTO history VALUES(4,4,'{"cache":32,"factor":3,"grf":256}','2026-12-26T20:59:41.587331Z',1,'ok','',4.6574169216555461048,'[4.657416921655546]','cpu, in full','1893c934ff501313a381d9aca4ad6d65e6d854555e67fc9349d03a34b01344db','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":256,"spill_bytes":0}','before');
INSERT INTO history VALUES(5,5,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','2026-12-26T20:59:38.064578Z',2,'ok','',5.0,'[4.5,5.0,5.5]','made up','b1d09844398c69fda6f3e78b8756359a15b4ef73af106554e1befb88fe89df71','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}','it''s "après"');
CREATE TABLE acceptances (
  series INTEGER NOT NULL REFERENCES series,
  config TEXT NOT NULL,
  label TEXT NOT NULL,
  PRIMARY KEY (series, config, label)
) WITHOUT ROWID;
INSERT INTO acceptances VALUES(5,'{"dpas_m":8,"grf":128,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":3,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":48,"wg_swizzle":8}','it''s "après"');
CREATE TABLE suggestions (
  problem TEXT NOT NULL,
  target TEXT NOT NULL,
  config TEXT NOT NULL,
  PRIMARY KEY (problem, target, config)
) WITHOUT ROWID;
INSERT INTO suggestions VALUES('{"dtype":"f16","k":64,"kernel":"matmul","m":128,"n":64,"out":"f32"}','b570','{"wg_m":32,"wg_n":32}');
CREATE TABLE winners (
  series INTEGER PRIMARY KEY REFERENCES series,
  trial INTEGER NOT NULL REFERENCES trials,
  time_us REAL NOT NULL,
  kind TEXT NOT NULL,
  sizes TEXT NOT NULL
);
INSERT INTO winners VALUES(1,2,170.41900002823240356,'{"dtype":"f16","kernel":"matmul","out":"f32"}','1 64 64 64');
INSERT INTO winners VALUES(2,3,4.3770271522320642887,'{"dtype":"f16","kernel":"matmul","out":"f32"}','1 64 64 64');
INSERT INTO winners VALUES(3,5,4.6594070394900368725,'{"dtype":"f16","kernel":"softmax","shape":[0,0]}','8 64');
INSERT INTO winners VALUES(4,6,4.6574169216555461048,'{"constraints":["cache % 32 == 0 || cache < n / 4"],"file":"scale.mlir","hash":"c238c0299d248d90","kernel":"custom","knobs":{"cache":[16,32,48,1024],"factor":[3]},"launch":{"block":["cache"],"grid":["ceildiv(n, cache)"]},"reference":{"file":"triple.mlir","text":"func.func @triple(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) {\n  %three = arith.constant 3.0 : f32\n  affine.for %i = 0 to ${n} {\n    %x = affine.load %X[%i] : memref<${n}xf32>\n    %y = arith.mulf %x, %three : f32\n    affine.store %y, %Y[%i] : memref<${n}xf32>\n  }\n  return\n}\n"},"sizes":{"n":0},"text":"// Y = factor X at lane level. A ${placeholder} in a comment is left alone.\ngpu.module @m {\n  gpu.func @scale(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) kernel {\n    %i = gpu.global_id x\n    %n = arith.constant ${n} : index\n    %factor = arith.constant ${factor}.0 : f32\n    %inside = arith.cmpi ult, %i, %n : index\n    scf.if %inside {\n      %x = memref.load %X[%i] : memref<${n}xf32>\n      %y = arith.mulf %x, %factor : f32\n      memref.store %y, %Y[%i] : memref<${n}xf32>\n    }\n    gpu.return\n  }\n}\n"}','100');
INSERT INTO winners VALUES(5,7,5.0,'{"dtype":"f16","kernel":"matmul","out":"f32"}','1 64 64 64');
CREATE TABLE shards (
  run TEXT NOT NULL,
  count INTEGER NOT NULL,
  shard INTEGER NOT NULL,
  finished INTEGER NOT NULL,
  recorded TEXT NOT NULL,
  PRIMARY KEY (run, count, shard)
) WITHOUT ROWID;
INSERT INTO shards VALUES('b5578c4a02f351b30269788a5190c08e57214d59bd5b579a7487afe5b0fb393c',1,1,1,'2026-12-26T20:59:38.700622Z');
CREATE INDEX winners_by_kind ON winners (kind, sizes);
COMMIT;
PRAGMA application_id = 1483035758;
PRAGMA user_version = 2;
