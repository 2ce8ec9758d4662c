// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-plain-access))' | FileCheck %s

gpu.module @m {
  // CHECK: arith.constant 10 : index
  // CHECK: llvm.load %{{.*}} {alignment = 2 : i64} : !llvm.ptr<1> -> vector<4xf16>
  gpu.func @f(%a: memref<3x10xf16>, %i: index) kernel {
    %v = vector.load %a[%i, %i] : memref<3x10xf16>, vector<4xf16>
    gpu.return
  }
}
