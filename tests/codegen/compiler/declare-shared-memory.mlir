// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-declare-shared-memory))' | FileCheck %s --implicit-check-not={alloca,"workgroup("}

gpu.module @m {
  // CHECK-DAG: memref.get_global @{{.*}} : memref<4xf32, 3>
  // CHECK-DAG: memref.get_global @{{.*}} : memref<8xi8, 3>
  // CHECK-COUNT-2: memref.global "private"
  gpu.func @f() workgroup(%w: memref<4xf32, #gpu.address_space<workgroup>>) kernel {
    %a = memref.alloca() : memref<8xi8, 3>
    gpu.return
  }
}
