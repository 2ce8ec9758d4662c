// Lane distribution stops at a block access through a subview.
// RUN: not %{stock-subgroup} %s | FileCheck %s
// CHECK: error:

gpu.module @m {
  gpu.func @f(%x: memref<32x64xf32>) kernel {
    %part = memref.subview %x[8, 32] [8, 32] [1, 1] : memref<32x64xf32> to memref<8x32xf32, strided<[64, 1], offset: 544>>
    %at = xegpu.create_nd_tdesc %part : memref<8x32xf32, strided<[64, 1], offset: 544>> -> !xegpu.tensor_desc<8x16xf32>
    %old = xegpu.load_nd %at[0, 0] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
    xegpu.store_nd %old, %at[0, 16] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}
