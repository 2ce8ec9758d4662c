// A memref becomes five arguments, although bare pointers were asked for.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: llvm.func spir_kernelcc @f(%arg0: !llvm.ptr<1>, %arg1: !llvm.ptr<1>, %arg2: i64, %arg3: i64, %arg4: i64)

gpu.module @m {
  gpu.func @f(%y: memref<16xf32>) kernel {
    gpu.return
  }
}
