// An addition in bf16 reaches the SPIR-V back end as it is, and ends the process.
// RUN: not %{stock-lane} %s | FileCheck %s
// CHECK: llvm.fadd {{.*}} : bf16
// CHECK: LLVM ERROR: {{.*}}bfloat

gpu.module @m {
  gpu.func @f(%y: i64, %bits: i16, %i: index, %mask: i1) kernel {
    %x = arith.bitcast %bits : i16 to bf16
    %sum = arith.addf %x, %x : bf16
    %result = arith.bitcast %sum : bf16 to i16
    xegpu.store %result, %y[%i], %mask : i16, i64, index, i1
    gpu.return
  }
}
