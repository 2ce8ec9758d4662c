// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-plain-access,xetune-place-shared-memory))' | FileCheck %s --implicit-check-not=memref.

gpu.module @m {
  memref.global "private" @a : memref<3xf32, 3> = uninitialized
  memref.global "private" @b : memref<4xf32, 3> = uninitialized
  // CHECK: llvm.mlir.global internal @f.slm() {{.*}} : !llvm.array<80 x i8>
  // CHECK: arith.constant 64 : index
  // CHECK: llvm.getelementptr
  gpu.func @f(%i: index, %x: f32) kernel {
    %a = memref.get_global @a : memref<3xf32, 3>
    %b = memref.get_global @b : memref<4xf32, 3>
    memref.store %x, %b[%i] : memref<4xf32, 3>
    gpu.return
  }
}
