// Both instruction tiles are negated before either is multiplied.
// RUN: %{stock-workgroup} %s | FileCheck %s
// CHECK: llvm.fneg
// CHECK-NEXT: llvm.fneg
// CHECK-NEXT: llvm.fmul

#tile = #xegpu.layout<sg_layout = [1, 1], sg_data = [16, 16], inst_data = [8, 16]>
gpu.module @m {
  gpu.func @f(%x: memref<64x64xf32>) kernel {
    %at = xegpu.create_nd_tdesc %x : memref<64x64xf32> -> !xegpu.tensor_desc<16x16xf32, #tile>
    %tile = xegpu.load_nd %at[0, 0] <{layout = #tile}> : !xegpu.tensor_desc<16x16xf32, #tile> -> vector<16x16xf32>
    %negated = arith.negf %tile {layout_result_0 = #tile} : vector<16x16xf32>
    %product = arith.mulf %negated, %tile {layout_result_0 = #tile} : vector<16x16xf32>
    xegpu.store_nd %product, %at[0, 0] <{layout = #tile}> : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32, #tile>
    gpu.return
  }
}
