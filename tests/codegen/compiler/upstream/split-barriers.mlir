// A barrier is one instruction, at which a subgroup both arrives and waits.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: OpControlBarrier %

gpu.module @m {
  gpu.func @f() kernel {
    gpu.barrier {xetune.pacing}
    gpu.return
  }
}
