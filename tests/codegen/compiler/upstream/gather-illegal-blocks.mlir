// A pitch of 122 bytes still gets a block message, which is undefined for it.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: llvm.call spir_funccc @_Z{{[0-9]+}}intel_sub_group_2d_block_write_16b_8r16x1c

gpu.module @m {
  gpu.func @f(%y: memref<64x61xf16>, %column: vector<8xf16>) kernel {
    %to = xegpu.create_nd_tdesc %y : memref<64x61xf16> -> !xegpu.tensor_desc<8x16xf16>
    xegpu.store_nd %column, %to[0, 0] : vector<8xf16>, !xegpu.tensor_desc<8x16xf16>
    gpu.return
  }
}
