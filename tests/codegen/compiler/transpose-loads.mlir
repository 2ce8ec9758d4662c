// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-transpose-loads,canonicalize))' | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @halves
  // CHECK: shape : [128, 32], strides : [32, 1] : i64 -> !xegpu.tensor_desc<16x8xi32>
  // CHECK: xegpu.load_nd %{{.*}}[48, 8] <{transpose = array<i64: 1, 0>}>
  func.func @halves(%b: memref<128x64xf16>) -> vector<16xf16> {
    %d = xegpu.create_nd_tdesc %b : memref<128x64xf16> -> !xegpu.tensor_desc<16x16xf16>
    %v = xegpu.load_nd %d[48, 16] <{transpose = array<i64: 1, 0>}> : !xegpu.tensor_desc<16x16xf16> -> vector<16xf16>
    return %v : vector<16xf16>
  }

  // CHECK-LABEL: @column_major
  // CHECK: shape : [128, 32], strides : [32, 1] : i64 -> !xegpu.tensor_desc<16x8xi32>
  // CHECK: xegpu.load_nd %{{.*}}[48, 8] <{transpose = array<i64: 1, 0>}>
  // CHECK: vector.bitcast %{{.*}} : vector<8xi32> to vector<16xf16>
  func.func @column_major(%b: memref<128x64xf16>) -> vector<16xf16> {
    %i = memref.extract_aligned_pointer_as_index %b : memref<128x64xf16> -> index
    %p = arith.index_cast %i : index to i64
    %d = xegpu.create_nd_tdesc %p, shape: [64, 128], strides: [1, 64] : i64 -> !xegpu.tensor_desc<16x16xf16>
    %v = xegpu.load_nd %d[16, 48] <{packed}> : !xegpu.tensor_desc<16x16xf16> -> vector<16xf16>
    return %v : vector<16xf16>
  }
}
