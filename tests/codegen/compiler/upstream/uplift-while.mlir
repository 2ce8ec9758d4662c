// A while loop stays in the region that lane distribution should have emptied.
// RUN: mlir-opt %s --xevm-attach-target=chip=bmg --xegpu-propagate-layout=layout-kind=lane \
// RUN:   --xegpu-subgroup-distribute | FileCheck %s
// CHECK: gpu.warp_execute_on_lane_0
// CHECK: scf.while
// CHECK: xegpu.store_nd {{.*}} : vector<8x16xf32>

gpu.module @m {
  gpu.func @f(%y: memref<64x64xf32>, %end: index) kernel {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    scf.while (%i = %c0) : (index) -> index {
      %more = arith.cmpi slt, %i, %end : index
      scf.condition(%more) %i : index
    } do {
    ^body(%row: index):
      %zero = arith.constant dense<0.0> : vector<8x16xf32>
      %to = xegpu.create_nd_tdesc %y : memref<64x64xf32> -> !xegpu.tensor_desc<8x16xf32>
      xegpu.store_nd %zero, %to[%row, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
      %next = arith.addi %row, %c8 : index
      scf.yield %next : index
    }
    gpu.return
  }
}
