// A layout on the store alone does not reach the other operations.
// RUN: not %{stock-workgroup} %s | FileCheck %s
// CHECK: error:

#tile = #xegpu.layout<sg_layout = [2, 1], sg_data = [8, 16], inst_data = [8, 16]>
gpu.module @m {
  gpu.func @f(%x: memref<16x16xf32>) kernel {
    %at = xegpu.create_nd_tdesc %x : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    %old = xegpu.load_nd %at[0, 0] : !xegpu.tensor_desc<16x16xf32> -> vector<16x16xf32>
    %new = arith.negf %old : vector<16x16xf32>
    xegpu.store_nd %new, %at[0, 0] {layout = #tile} : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }
}
