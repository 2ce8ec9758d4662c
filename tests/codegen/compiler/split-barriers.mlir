// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-split-barriers))' | FileCheck %s
// CHECK:      scf.for
// CHECK:      llvm.call spir_funccc @_Z31intel_work_group_barrier_arrivej
// CHECK-NEXT: memref.store
// CHECK-NEXT: llvm.call spir_funccc @_Z29intel_work_group_barrier_waitj
// CHECK-NEXT: }
// CHECK-NEXT: gpu.barrier

gpu.module @m {
  gpu.func @f(%y: memref<16xi32>, %x: i32, %from: index, %to: index, %step: index) kernel {
    scf.for %i = %from to %to step %step {
      gpu.barrier {xetune.pacing}
      memref.store %x, %y[%i] : memref<16xi32>
    }
    gpu.barrier
    gpu.return
  }
}
