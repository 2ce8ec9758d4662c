// The transpose of a tile in the shape of a dpas's A is refused.
// RUN: not %{stock-workgroup} %s | FileCheck %s
// CHECK: error:

#turned = #xegpu.layout<sg_layout = [1, 2], sg_data = [16, 8], inst_data = [16, 8], order = [0, 1]>
#tile = #xegpu.layout<sg_layout = [2, 1], sg_data = [8, 16], inst_data = [8, 16]>
gpu.module @m {
  gpu.func @f(%x: i64, %y: memref<16x32xf16>) kernel {
    %from = xegpu.create_nd_tdesc %x, shape: [16, 32], strides: [32, 1] : i64 -> !xegpu.tensor_desc<16x16xf16, #turned>
    %stored = xegpu.load_nd %from[0, 0] {layout = #turned} : !xegpu.tensor_desc<16x16xf16, #turned> -> vector<16x16xf16>
    %tile = vector.transpose %stored, [1, 0] {layout_result_0 = #tile} : vector<16x16xf16> to vector<16x16xf16>
    %to = xegpu.create_nd_tdesc %y : memref<16x32xf16> -> !xegpu.tensor_desc<16x16xf16, #tile>
    xegpu.store_nd %tile, %to[0, 0] {layout = #tile} : vector<16x16xf16>, !xegpu.tensor_desc<16x16xf16, #tile>
    gpu.return
  }
}
