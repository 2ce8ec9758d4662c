// A prefetch of 64-byte rows goes to XeVM as one block, which XeVM refuses.
// RUN: not %{stock-lane} %s | FileCheck %s
// CHECK: 'xevm.blockprefetch2d' op tile_width for 16 bit elements should be equal to 16

gpu.module @m {
  gpu.func @f(%x: memref<64x64xf16>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<64x64xf16> -> !xegpu.tensor_desc<8x32xf16>
    xegpu.prefetch_nd %from[0, 0] : !xegpu.tensor_desc<8x32xf16>
    gpu.return
  }
}
