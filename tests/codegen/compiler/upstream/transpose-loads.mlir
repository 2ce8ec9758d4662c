// The outer stride of a column-major matrix is taken for its pitch.
// RUN: not %{stock-subgroup} %s | FileCheck %s
// CHECK: (base pitch) should be >= 2nd operand (base width)

gpu.module @m {
  gpu.func @f(%x: i64, %y: memref<64x64xf16>) kernel {
    %from = xegpu.create_nd_tdesc %x, shape: [64, 64], strides: [1, 64] : i64 -> !xegpu.tensor_desc<8x16xf16>
    %block = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16>
    %to = xegpu.create_nd_tdesc %y : memref<64x64xf16> -> !xegpu.tensor_desc<8x16xf16>
    xegpu.store_nd %block, %to[0, 0] : vector<8x16xf16>, !xegpu.tensor_desc<8x16xf16>
    gpu.return
  }
}
