// A plain store is lowered rightly, but through the memref descriptor that
// PointerArguments takes away: it uses the second of five arguments.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: llvm.func spir_kernelcc @f(%{{.*}}: !llvm.ptr<1>, %[[ALIGNED:[a-z0-9]+]]: !llvm.ptr<1>,
// CHECK: llvm.getelementptr {{.*}}%[[ALIGNED]][

gpu.module @m {
  gpu.func @f(%y: memref<16xf32>, %x: f32, %i: index) kernel {
    memref.store %x, %y[%i] : memref<16xf32>
    gpu.return
  }
}
