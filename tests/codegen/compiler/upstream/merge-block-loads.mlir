// A load of 32 columns becomes one wide block, not two blocks of 16.
// RUN: split-file %s %t
// RUN: %{stock-subgroup} %t/wide.mlir | FileCheck %s --check-prefix=WIDE
// WIDE: llvm.call spir_funccc @_Z{{[0-9]+}}intel_sub_group_2d_block_read_16b_8r32x1c

// The outer stride of a column-major matrix is taken for its pitch.
// RUN: not %{stock-subgroup} %t/column-major.mlir | FileCheck %s --check-prefix=COLUMN-MAJOR
// COLUMN-MAJOR: (base pitch) should be >= 2nd operand (base width)

//--- wide.mlir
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

//--- column-major.mlir
gpu.module @m {
  gpu.func @f(%x: i64, %y: memref<64x64xf16>) kernel {
    %from = xegpu.create_nd_tdesc %x, shape: [64, 64], strides: [1, 64] : i64 -> !xegpu.tensor_desc<8x16xf16>
    %block = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16>
    %to = xegpu.create_nd_tdesc %y : memref<64x64xf16> -> !xegpu.tensor_desc<8x16xf16>
    xegpu.store_nd %block, %to[0, 0] : vector<8x16xf16>, !xegpu.tensor_desc<8x16xf16>
    gpu.return
  }
}
