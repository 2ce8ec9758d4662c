// In a block of 32 columns, the hardware gives lane l the columns 2l and 2l + 1.
// So every other element of a lane is not the block's left half.
// RUN: %{stock-subgroup} %s | FileCheck %s
// CHECK: llvm.call spir_funccc @_Z{{[0-9]+}}intel_sub_group_2d_block_read_16b_8r32x1c
// CHECK: llvm.shufflevector {{.*}} [0, 2, 4, 6, 8, 10, 12, 14] : vector<16xf16>

gpu.module @m {
  gpu.func @f(%x: memref<64x64xf16>, %y: memref<64x64xf16>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<64x64xf16> -> !xegpu.tensor_desc<8x32xf16>
    %wide = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<8x32xf16> -> vector<8x32xf16>
    %left = vector.extract_strided_slice %wide {offsets = [0, 0], sizes = [8, 16], strides = [1, 1]} : vector<8x32xf16> to vector<8x16xf16>
    %to = xegpu.create_nd_tdesc %y : memref<64x64xf16> -> !xegpu.tensor_desc<8x16xf16>
    xegpu.store_nd %left, %to[0, 0] : vector<8x16xf16>, !xegpu.tensor_desc<8x16xf16>
    gpu.return
  }
}
