// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-gather-illegal-blocks))' | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @odd_input
  // CHECK-COUNT-2: xegpu.load %
  // CHECK-NOT: xegpu.load
  // CHECK: xegpu.store_nd
  func.func @odd_input(%odd: memref<64x61xf16>, %even: memref<64x64xf16>) {
    %from = xegpu.create_nd_tdesc %odd : memref<64x61xf16> -> !xegpu.tensor_desc<2x16xf16>
    %to = xegpu.create_nd_tdesc %even : memref<64x64xf16> -> !xegpu.tensor_desc<2x16xf16>
    %v = xegpu.load_nd %from[0, 48] : !xegpu.tensor_desc<2x16xf16> -> vector<2xf16>
    xegpu.store_nd %v, %to[0, 48] : vector<2xf16>, !xegpu.tensor_desc<2x16xf16>
    return
  }

  // CHECK-LABEL: @unknown_alignment
  // CHECK-COUNT-2: xegpu.store %
  // CHECK-NOT: xegpu.store
  func.func @unknown_alignment(%p: i64, %v: vector<2xf32>) {
    %to = xegpu.create_nd_tdesc %p, shape: [64, 64], strides: [64, 1] : i64 -> !xegpu.tensor_desc<2x16xf32>
    xegpu.store_nd %v, %to[0, 0] : vector<2xf32>, !xegpu.tensor_desc<2x16xf32>
    return
  }
}
