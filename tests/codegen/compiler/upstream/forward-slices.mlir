// Around a loop, blocking inserts the instruction tiles into a subgroup tile and
// extracts them again. The canonicalizer's time on such chains is what the pass saves.
// RUN: mlir-opt %s --xevm-attach-target=chip=bmg --xegpu-wg-to-sg-distribute --xegpu-blocking | FileCheck %s
// CHECK: scf.for
// CHECK: vector.insert_strided_slice
// CHECK-NEXT: %[[WHOLE:.*]] = vector.insert_strided_slice
// CHECK: vector.extract_strided_slice %[[WHOLE]]

#tile = #xegpu.layout<sg_layout = [1, 1], sg_data = [16, 16], inst_data = [8, 16]>
gpu.module @m {
  gpu.func @f(%x: memref<64x64xf32>, %from: index, %to: index, %step: index) kernel {
    %at = xegpu.create_nd_tdesc %x : memref<64x64xf32> -> !xegpu.tensor_desc<16x16xf32, #tile>
    %first = xegpu.load_nd %at[0, 0] <{layout = #tile}> : !xegpu.tensor_desc<16x16xf32, #tile> -> vector<16x16xf32>
    %last = scf.for %i = %from to %to step %step iter_args(%carried = %first) -> vector<16x16xf32> {
      %next = arith.negf %carried {layout_result_0 = #tile} : vector<16x16xf32>
      scf.yield %next : vector<16x16xf32>
    } {layout_result_0 = #tile}
    xegpu.store_nd %last, %at[0, 0] <{layout = #tile}> : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32, #tile>
    gpu.return
  }
}
