// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-split-block-loads,canonicalize))' | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @wide
  // CHECK-DAG: load_nd %{{.*}}[%c0, %c0] {xetune.piece = array<i64: 0, 8, 32, 0, 0>} : !xegpu.tensor_desc<8x16xf16>
  // CHECK-DAG: load_nd %{{.*}}[%c0, %c16] {xetune.piece = array<i64: 0, 8, 32, 0, 16>} : !xegpu.tensor_desc<8x16xf16>
  // CHECK-NOT: extract_strided_slice
  func.func @wide(%a: memref<64x64xf16>) -> (vector<8x16xf16>, vector<8x16xf16>) {
    %d = xegpu.create_nd_tdesc %a : memref<64x64xf16> -> !xegpu.tensor_desc<8x32xf16>
    %v = xegpu.load_nd %d[0, 0] : !xegpu.tensor_desc<8x32xf16> -> vector<8x32xf16>
    %l = vector.extract_strided_slice %v {offsets = [0, 0], sizes = [8, 16], strides = [1, 1]} : vector<8x32xf16> to vector<8x16xf16>
    %r = vector.extract_strided_slice %v {offsets = [0, 16], sizes = [8, 16], strides = [1, 1]} : vector<8x32xf16> to vector<8x16xf16>
    return %l, %r : vector<8x16xf16>, vector<8x16xf16>
  }
}
