// A prefetch in a loop gives Intel's compiler its whole matrix each time.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: intel_sub_group_2d_block_prefetch_16b_8r16x1c

gpu.module @m {
  gpu.func @f(%x: memref<64x64xf16>, %from: index, %to: index, %step: index) kernel {
    %matrix = xegpu.create_nd_tdesc %x : memref<64x64xf16> -> !xegpu.tensor_desc<8x16xf16>
    scf.for %k = %from to %to step %step {
      xegpu.prefetch_nd %matrix[%from, %k] : !xegpu.tensor_desc<8x16xf16>
    }
    gpu.return
  }
}
