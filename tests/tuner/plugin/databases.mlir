// What xetune-apply makes of each state that a database can be in.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: apply() { %opt --pass-pipeline="builtin.module(xetune-apply{$1})" %s 2>&1; }
// RUN: fails() { ! apply "$1"; }

// RUN: apply "" | FileCheck %s --check-prefix=ABSENT
// RUN: not test -e xetune.db
// RUN: fails strict=true | FileCheck %s --check-prefix=STRICT
// ABSENT: remark: xetune: default config (the cost model's first choice) {{.*}}for matmul m=64 n=64 k=64
// ABSENT: linalg.matmul {xetune.config = {dpas_m =
// STRICT: error: xetune: matmul m=64 n=64 k=64 f16 out=f32 accumulate is not tuned for b580
// STRICT-SAME: `xetune tune`

// RUN: xetune extract %s > run.yaml
// RUN: xetune tune run.yaml --device model --target b580 --budget 1 --space '{wg_m: 48}'
// RUN: apply strict=true | FileCheck %s --check-prefix=HIT
// RUN: cp xetune.db "my own.db" && apply "db={my own.db} strict=true" | FileCheck %s --check-prefix=HIT
// HIT: remark: xetune: estimated config ({{[0-9.]+}} us on model) for {{.*}} accumulate{{$}}
// HIT: wg_m = 48 {{.*}} xetune.target = "b580"

// RUN: apply db=xetune.bd | grep 'remark: xetune: default config .*(there is no database xetune.bd) for'
// RUN: apply db=mine.db,xetune.db | grep 'remark: xetune: estimated config .*(there is no database mine.db) for'

// Another architecture's results do not count, and neither do the model's for the CPU.
// RUN: apply target=max1100 | FileCheck %s --check-prefix=ABSENT
// RUN: apply device=cpu | FileCheck %s --check-prefix=ABSENT

// RUN: xetune db import %S/Inputs/trial.jsonl --db stale.db
// RUN: apply "db=xetune.db,stale.db strict=true" | FileCheck %s --check-prefix=STALE
// STALE: remark: xetune: measured config (5.00 us on opencl:made up) {{.*}}; stale: tuned with other tool versions
// STALE: wg_m = 32

// A neighbour's winner is taken only if the model rates it about as fast as the default.
// RUN: apply "db=stale.db target=b60" | FileCheck %s --check-prefix=ABSENT
// RUN: xetune lookup run.yaml --target b580 --db none.db --json | jq -c --slurpfile trial %S/Inputs/trial.jsonl '$trial[0] + {config}' > good.jsonl
// RUN: xetune db import good.jsonl --db good.db
// RUN: apply "db=good.db target=b60" | grep 'nearest config (adapted from matmul m=64 .* on b580)'

// RUN: sed 's/"m":64/"m":128/' good.jsonl | xetune db import - --db near.db
// RUN: apply db=near.db | FileCheck %s --check-prefix=MISS
// RUN: fails "db=near.db strict=true" | FileCheck %s --check-prefix=STRICT
// MISS: remark: xetune: nearest config (adapted from matmul m=128 n=64 k=64 {{.*}}) for matmul m=64

// RUN: sed 's/"sg_m":8/"sg_m":7/' %S/Inputs/trial.jsonl | xetune db import - --db illegal.db
// RUN: apply db=illegal.db | FileCheck %s --check-prefix=ILLEGAL
// RUN: fails "db=illegal.db strict=true" | FileCheck %s --check-prefix=STRICT
// ILLEGAL: remark: xetune: default config {{.*}}; a stored config was skipped, as it is illegal today
// ILLEGAL-NOT: sg_m = 7

// RUN: fails db=run.yaml | FileCheck %s --check-prefix=BROKEN
// RUN: head -c 5000 xetune.db > cut.db
// RUN: fails db=cut.db | FileCheck %s --check-prefix=CUT
// BROKEN: error: xetune: run.yaml: file is not a database
// CUT: error: xetune: cut.db: {{.*}}damaged

// RUN: fails target=b58 | grep "unknown target 'b58'"
// RUN: fails device=tpu | grep "unknown device 'tpu'"

func.func @f(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}
