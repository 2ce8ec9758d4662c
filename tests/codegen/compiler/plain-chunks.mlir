// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-plain-chunks))' | FileCheck %s
// CHECK: llvm.load {{.*}} {alignment = 4 : i64} : !llvm.ptr<1> -> vector<3xf32>
// CHECK: scf.if %arg2
// CHECK: llvm.store {{.*}} {alignment = 4 : i64}

gpu.module @m {
  gpu.func @f(%x: i64, %y: i64, %mask: i1) kernel {
    %zero = arith.constant 0 : index
    %always = arith.constant true
    %chunk = xegpu.load %x[%zero], %always <{chunk_size = 3}> : i64, index, i1 -> vector<3xf32>
    xegpu.store %chunk, %y[%zero], %mask <{chunk_size = 3}> : vector<3xf32>, i64, index, i1
    gpu.return
  }
}
