// Lane distribution reports success, with an operation left behind.
// RUN: mlir-opt %s --xevm-attach-target=chip=bmg --xegpu-subgroup-distribute | FileCheck %s
// CHECK: gpu.warp_execute_on_lane_0
// CHECK-NOT: }
// CHECK: gpu.printf

gpu.module @m {
  gpu.func @f(%x: f32) kernel {
    gpu.printf "%f", %x : f32
    gpu.return
  }
}
