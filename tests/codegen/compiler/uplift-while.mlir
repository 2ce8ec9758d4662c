// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-uplift-while))' | FileCheck %s --implicit-check-not=scf.while

gpu.module @m {
  // CHECK: scf.for
  func.func @f(%start: index, %end: index, %step: index) {
    scf.while (%i = %start) : (index) -> index {
      %more = arith.cmpi slt, %i, %end : index
      scf.condition(%more) %i : index
    } do {
    ^turn(%i: index):
      gpu.barrier
      %next = arith.addi %i, %step : index
      scf.yield %next : index
    }
    return
  }
}
