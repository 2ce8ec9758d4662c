// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-pair-prefetches))' | FileCheck %s

gpu.module @m {
  // CHECK: prefetch_nd {{.*}} : !xegpu.tensor_desc<8x16xf16, #xegpu.block_tdesc_attr<array_length = 2
  // CHECK: prefetch_nd {{.*}} : !xegpu.tensor_desc<8x32xi8>
  func.func @f(%a: memref<64x64xf16>, %b: memref<64x64xi8>) {
    %wide = xegpu.create_nd_tdesc %a : memref<64x64xf16> -> !xegpu.tensor_desc<8x32xf16>
    xegpu.prefetch_nd %wide[0, 0] : !xegpu.tensor_desc<8x32xf16>
    %narrow = xegpu.create_nd_tdesc %b : memref<64x64xi8> -> !xegpu.tensor_desc<8x32xi8>
    xegpu.prefetch_nd %narrow[0, 0] : !xegpu.tensor_desc<8x32xi8>
    return
  }
}
