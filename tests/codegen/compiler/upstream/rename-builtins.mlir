// The extension has `ushort *` (Pt) for this read.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: llvm.call spir_funccc @_Z40intel_sub_group_2d_block_read_8b_8r32x1cPU3AS1viiiDv2_iPh(

gpu.module @m {
  gpu.func @f(%a: memref<64x64xi8>, %words: vector<8xi32>, %c: memref<64x64xi32>) kernel {
    %from = xegpu.create_nd_tdesc %a : memref<64x64xi8> -> !xegpu.tensor_desc<8x32xi8>
    %left = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<8x32xi8> -> vector<16xi8>
    %b = vector.bitcast %words : vector<8xi32> to vector<32xi8>
    %zero = arith.constant dense<0> : vector<8xi32>
    %sums = xegpu.dpas %left, %b, %zero : vector<16xi8>, vector<32xi8>, vector<8xi32> -> vector<8xi32>
    %to = xegpu.create_nd_tdesc %c : memref<64x64xi32> -> !xegpu.tensor_desc<8x16xi32>
    xegpu.store_nd %sums, %to[0, 0] : vector<8xi32>, !xegpu.tensor_desc<8x16xi32>
    gpu.return
  }
}
