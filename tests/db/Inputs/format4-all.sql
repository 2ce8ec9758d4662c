-- A database of format 4 with every kind of record, as xetune 0.1.0 wrote it. Two failed trials were imported.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE toolsets (
  id INTEGER PRIMARY KEY,
  tools TEXT NOT NULL UNIQUE
);
INSERT INTO toolsets VALUES(1,'{"llvm":"22.1.8","lowering":"28ab61ec1e54","ocloc":"26.27.039122","verifier":"fdf5e65b23df","xetune":"0.1.0"}');
INSERT INTO toolsets VALUES(2,'{"llvm":"22.1.8","lowering":"28ab61ec1e54","ocloc":"26.27.039122","timeout":"120","verifier":"fdf5e65b23df","xetune":"0.1.0"}');
INSERT INTO toolsets VALUES(3,'{"killed":"yes","llvm":"22.1.8","lowering":"28ab61ec1e54","ocloc":"26.27.039122","verifier":"fdf5e65b23df","xetune":"0.1.0"}');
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
INSERT INTO trials VALUES(1,1,'{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":16,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":8,"prefetch_b_nb":1,"sg_layout_m":4,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":2,"wg_m":32,"wg_n":16,"wg_swizzle":2}','2027-01-01T10:33:53.380059Z',1,'ok','',8.9860812720161540312,'[]','','3b4ba9b272e91e444b91902a78ae5385d6a94ab63641911960b60bfa667d098a','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(2,2,'{"dpas_m":2,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":2,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":2,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":2,"sg_n":16,"split_k":2,"wg_m":2,"wg_n":16,"wg_swizzle":2}','2027-01-01T10:33:53.648400Z',1,'ok','',9.180032345426674567,'[]','','233de4923a63cebd2c196bc745ff4debc379f67bd0be06a33758d31055eb2536','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(3,2,'{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":16,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":8,"prefetch_b_nb":1,"sg_layout_m":4,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":2,"wg_m":32,"wg_n":16,"wg_swizzle":2}','2027-01-01T10:33:53.660142Z',1,'ok','',9.1999411095780487812,'[]','','74aba30d7f0535b8206fe16e0699e0ca304ee6357975caf97500bcd5abf0cc47','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(4,3,'{"dpas_m":2,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":2,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":2,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":2,"sg_n":16,"split_k":2,"wg_m":2,"wg_n":16,"wg_swizzle":2}','2027-01-01T10:33:53.675696Z',1,'ok','',9.167085728056406424,'[]','','19e4fe1bde7936f10eb7f243b86a54894527cb2b9491e8460084943bb924efd1','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(5,4,'{"dpas_m":2,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":2,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":2,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":2,"sg_n":16,"split_k":2,"wg_m":2,"wg_n":16,"wg_swizzle":2}','2027-01-01T10:33:53.691923Z',1,'ok','',9.2149245551552603217,'[]','','3c39286e404aab8bdcd9fccbf7693f35e905cd55af26eeaa81c179d6f9ef14f1','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(6,1,'{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":16,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":8,"prefetch_b_nb":1,"sg_layout_m":4,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":2,"wg_m":32,"wg_n":16,"wg_swizzle":2}','2027-01-01T10:33:53.953732Z',1,'ok','',8.9860812720161540312,'[]','cpu, in full','3b4ba9b272e91e444b91902a78ae5385d6a94ab63641911960b60bfa667d098a','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(7,2,'{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":16,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":8,"prefetch_b_nb":1,"sg_layout_m":4,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":2,"wg_m":32,"wg_n":16,"wg_swizzle":2}','2027-01-01T10:33:54.079455Z',1,'ok','',9.1999411095780487812,'[]','cpu, in full','74aba30d7f0535b8206fe16e0699e0ca304ee6357975caf97500bcd5abf0cc47','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(8,3,'{"dpas_m":2,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":2,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":2,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":2,"sg_n":16,"split_k":2,"wg_m":2,"wg_n":16,"wg_swizzle":2}','2027-01-01T10:33:54.240179Z',1,'ok','',9.167085728056406424,'[]','cpu, in full','19e4fe1bde7936f10eb7f243b86a54894527cb2b9491e8460084943bb924efd1','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(9,4,'{"dpas_m":2,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":2,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":2,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":2,"sg_n":16,"split_k":2,"wg_m":2,"wg_n":16,"wg_swizzle":2}','2027-01-01T10:33:54.390155Z',1,'ok','',9.2149245551552603217,'[]','cpu, in full','3c39286e404aab8bdcd9fccbf7693f35e905cd55af26eeaa81c179d6f9ef14f1','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(10,6,'{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":32,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":16,"wg_swizzle":4}','2027-01-01T10:33:56.103538Z',1,'ok','',87.234999966767645673,'[13395.02899998024,92.31799992903689,185.38599999828875,82.1520000044984,59.81900005735952,71.49600003231171,67.63100009266054,63.57500001286098,61.260999927981175,8656.661000031818,5566.763000047104,1883.1380000392528]','cpu, in full','bcea3121a54fd198922026301d35fb7ed952f6bd90809a9d2c485f3267848baf','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(11,6,'{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":32,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":16,"prefetch_b_n":32,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":2,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":32,"wg_swizzle":1}','2027-01-01T10:33:56.283014Z',1,'ok','',1125.6084999899940157,'[68.59199993414222,2240.451000034227,7950.5279999239065,56.59499993271311,2141.894000033062,57.95599997782119,9987.126000055468,48.423000066577515,3164.1389999776948,109.32299994692585,2610.683999932917,92.25700000570214]','cpu, in full','556ef3611181d81d4d729c8a1e7814f721346862dd1e9e371fa78383a6802e47','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(12,7,'{"cache":32,"factor":3,"grf":256}','2027-01-01T10:34:01.504638Z',1,'ok','',4.657465732185522178,'[]','cpu, in full','6b7d5b5c015d0eb8e2c1f8dfc4537353063ce972f4db3787ac15b101f19e7c10','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":256,"spill_bytes":0}');
INSERT INTO trials VALUES(13,6,'{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":16,"wg_swizzle":4}','2027-01-01T10:33:56.103538Z',2,'timeout','the worker took over 120 s',NULL,'[]','','bcea3121a54fd198922026301d35fb7ed952f6bd90809a9d2c485f3267848baf','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
INSERT INTO trials VALUES(14,6,'{"dpas_m":8,"grf":256,"k_slices":1,"k_tile":128,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":16,"wg_swizzle":4}','2027-01-01T10:33:56.103538Z',3,'crash','the worker was killed',NULL,'[]','','bcea3121a54fd198922026301d35fb7ed952f6bd90809a9d2c485f3267848baf','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}');
CREATE TABLE comparisons (
  id INTEGER PRIMARY KEY,
  series INTEGER NOT NULL REFERENCES series,
  recorded TEXT NOT NULL,
  toolset INTEGER NOT NULL REFERENCES toolsets,
  entrants TEXT NOT NULL,
  UNIQUE (series, recorded, entrants)
);
INSERT INTO comparisons VALUES(1,6,'2027-01-01T10:33:56.389486Z',1,'[{"config":{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":32,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":16,"wg_swizzle":4},"samples_us":[97.29499993227364,62.33300007352227,64.24600007903791,59.23899993831583,283.19199998350086,46.078999957899214,4672.239000001355,2651.344000014433,78.14700006747444],"time_us":78.14700006747444}]');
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
INSERT INTO history VALUES(1,6,'{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":32,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":16,"wg_swizzle":4}','2027-01-01T10:34:02.527618Z',1,'ok','',107.32999999163439497,'[107.3299999916344,111.556999968343,73.4689999717375]','cpu, in full','bcea3121a54fd198922026301d35fb7ed952f6bd90809a9d2c485f3267848baf','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}','before');
INSERT INTO history VALUES(2,6,'{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":32,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":16,"wg_swizzle":4}','2027-01-01T10:34:03.586249Z',1,'ok','',1000000.0,'[1e6]','cpu, in full','bcea3121a54fd198922026301d35fb7ed952f6bd90809a9d2c485f3267848baf','{"loop":{"arithmetic":0,"dpas":0,"loads":0,"prefetches":0,"spills":0,"stores":0},"private_bytes":0,"registers":128,"spill_bytes":0}','after');
CREATE TABLE acceptances (
  series INTEGER NOT NULL REFERENCES series,
  config TEXT NOT NULL,
  label TEXT NOT NULL,
  PRIMARY KEY (series, config, label)
) WITHOUT ROWID;
INSERT INTO acceptances VALUES(6,'{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":32,"load_a_k":32,"load_a_m":8,"load_b_k":32,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":8,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":1,"wg_m":8,"wg_n":16,"wg_swizzle":4}','after');
CREATE TABLE suggestions (
  problem TEXT NOT NULL,
  target TEXT NOT NULL,
  config TEXT NOT NULL,
  PRIMARY KEY (problem, target, config)
) WITHOUT ROWID;
INSERT INTO suggestions VALUES('{"dtype":"f16","k":64,"kernel":"matmul","m":64,"n":64,"out":"f32"}','b580','{"wg_m":32,"wg_n":32}');
CREATE TABLE winners (
  series INTEGER PRIMARY KEY REFERENCES series,
  trial INTEGER NOT NULL REFERENCES trials,
  time_us REAL NOT NULL,
  kind TEXT NOT NULL,
  sizes TEXT NOT NULL
);
INSERT INTO winners VALUES(1,6,8.9860812720161540312,'{"dtype":"f16","kernel":"matmul","out":"f32","transpose_b":true}','1 1 32 64');
INSERT INTO winners VALUES(2,7,9.1999411095780487812,'{"dtype":"f16","kernel":"matmul","out":"f32","transpose_b":true}','1 5 32 64');
INSERT INTO winners VALUES(3,8,9.167085728056406424,'{"dtype":"f16","kernel":"matmul","out":"f32","transpose_b":true}','1 25 32 64');
INSERT INTO winners VALUES(4,9,9.2149245551552603217,'{"dtype":"f16","kernel":"matmul","out":"f32","transpose_b":true}','1 40 32 64');
INSERT INTO winners VALUES(6,10,78.147000067474436946,'{"dtype":"f16","kernel":"matmul","out":"f32"}','1 32 32 32');
INSERT INTO winners VALUES(7,12,4.657465732185522178,'{"constraints":["cache % 32 == 0 || cache < n / 4"],"file":"scale.mlir","hash":"c238c0299d248d90","kernel":"custom","knobs":{"cache":[16,32,48,1024],"factor":[3]},"launch":{"block":["cache"],"grid":["ceildiv(n, cache)"]},"reference":{"file":"triple.mlir","text":"func.func @triple(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) {\n  %three = arith.constant 3.0 : f32\n  affine.for %i = 0 to ${n} {\n    %x = affine.load %X[%i] : memref<${n}xf32>\n    %y = arith.mulf %x, %three : f32\n    affine.store %y, %Y[%i] : memref<${n}xf32>\n  }\n  return\n}\n"},"sizes":{"n":0},"text":"// Y = factor X at lane level. A ${placeholder} in a comment is left alone.\ngpu.module @m {\n  gpu.func @scale(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) kernel {\n    %i = gpu.global_id x\n    %n = arith.constant ${n} : index\n    %factor = arith.constant ${factor}.0 : f32\n    %inside = arith.cmpi ult, %i, %n : index\n    scf.if %inside {\n      %x = memref.load %X[%i] : memref<${n}xf32>\n      %y = arith.mulf %x, %factor : f32\n      memref.store %y, %Y[%i] : memref<${n}xf32>\n    }\n    gpu.return\n  }\n}\n"}','100');
CREATE TABLE shards (
  run TEXT NOT NULL,
  count INTEGER NOT NULL,
  shard INTEGER NOT NULL,
  finished INTEGER NOT NULL,
  recorded TEXT NOT NULL,
  PRIMARY KEY (run, count, shard)
) WITHOUT ROWID;
INSERT INTO shards VALUES('0dcc50199e89703d773ffab6683c3e42f10da9581c6cc6e6364772c194c818e3',1,1,1,'2027-01-01T10:33:54.507735Z');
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
INSERT INTO series VALUES(1,'{"at":{"m":1},"dtype":"f16","k":64,"kernel":"matmul","m":"1..40","n":32,"out":"f32","transpose_b":true}','b580','model','model','','cold','builtin');
INSERT INTO series VALUES(2,'{"at":{"m":5},"dtype":"f16","k":64,"kernel":"matmul","m":"1..40","n":32,"out":"f32","transpose_b":true}','b580','model','model','','cold','builtin');
INSERT INTO series VALUES(3,'{"at":{"m":25},"dtype":"f16","k":64,"kernel":"matmul","m":"1..40","n":32,"out":"f32","transpose_b":true}','b580','model','model','','cold','builtin');
INSERT INTO series VALUES(4,'{"at":{"m":40},"dtype":"f16","k":64,"kernel":"matmul","m":"1..40","n":32,"out":"f32","transpose_b":true}','b580','model','model','','cold','builtin');
INSERT INTO series VALUES(5,'{"dtype":"f16","k":64,"kernel":"matmul","m":"1..40","n":32,"out":"f32","transpose_b":true}','b580','model','model','','cold','builtin');
INSERT INTO series VALUES(6,'{"dtype":"f16","k":32,"kernel":"matmul","m":32,"n":32,"out":"f32"}','b580','cpu','cpu','AMD EPYC','cold','builtin');
INSERT INTO series VALUES(7,'{"constraints":["cache % 32 == 0 || cache < n / 4"],"file":"scale.mlir","hash":"c238c0299d248d90","kernel":"custom","knobs":{"cache":[16,32,48,1024],"factor":[3]},"launch":{"block":["cache"],"grid":["ceildiv(n, cache)"]},"reference":{"file":"triple.mlir","text":"func.func @triple(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) {\n  %three = arith.constant 3.0 : f32\n  affine.for %i = 0 to ${n} {\n    %x = affine.load %X[%i] : memref<${n}xf32>\n    %y = arith.mulf %x, %three : f32\n    affine.store %y, %Y[%i] : memref<${n}xf32>\n  }\n  return\n}\n"},"sizes":{"n":100},"text":"// Y = factor X at lane level. A ${placeholder} in a comment is left alone.\ngpu.module @m {\n  gpu.func @scale(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) kernel {\n    %i = gpu.global_id x\n    %n = arith.constant ${n} : index\n    %factor = arith.constant ${factor}.0 : f32\n    %inside = arith.cmpi ult, %i, %n : index\n    scf.if %inside {\n      %x = memref.load %X[%i] : memref<${n}xf32>\n      %y = arith.mulf %x, %factor : f32\n      memref.store %y, %Y[%i] : memref<${n}xf32>\n    }\n    gpu.return\n  }\n}\n"}','b580','model','model','','cold','builtin');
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
INSERT INTO dispatches VALUES(1,5,'2027-01-01T10:33:54.491443Z',1,'[{"config":{"dpas_m":8,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":8,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":16,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":8,"prefetch_b_nb":1,"sg_layout_m":4,"sg_layout_n":1,"sg_m":8,"sg_n":16,"split_k":2,"wg_m":32,"wg_n":16,"wg_swizzle":2},"from":1,"to":8},{"config":{"dpas_m":2,"grf":128,"k_slices":1,"k_tile":64,"load_a_k":32,"load_a_m":2,"load_b_k":16,"load_b_n":16,"order":0,"prefetch_a_k":32,"prefetch_a_m":2,"prefetch_a_nb":1,"prefetch_b_k":32,"prefetch_b_n":16,"prefetch_b_nb":1,"sg_layout_m":1,"sg_layout_n":1,"sg_m":2,"sg_n":16,"split_k":2,"wg_m":2,"wg_n":16,"wg_swizzle":2},"from":9,"to":40}]','[[1,8.986081272016154],[5,9.199941109578049],[25,9.167085728056406],[40,9.21492455515526]]','cpu, at m = 1, 5, 25, 40');
CREATE INDEX winners_by_kind ON winners (kind, sizes);
COMMIT;
PRAGMA application_id = 1483035758;
PRAGMA user_version = 4;
