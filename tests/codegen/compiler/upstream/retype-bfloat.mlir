// Merely storing a bf16 ends the process.
// RUN: not %{stock-lane} %s | FileCheck %s
// CHECK: LLVM ERROR: OpTypeFloat type with bfloat requires {{.*}} SPV_KHR_bfloat16

gpu.module @m {
  gpu.func @f(%y: i64, %x: bf16, %i: index, %mask: i1) kernel {
    xegpu.store %x, %y[%i], %mask : bf16, i64, index, i1
    gpu.return
  }
}
