// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-forward-slices))' | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @slices(%arg0: vector<8x16xf16>, %arg1: vector<8x16xf16>
  // CHECK-NOT: insert_strided_slice
  // CHECK: %[[HALF:.*]] = vector.extract_strided_slice %arg1 {offsets = [4, 0], sizes = [4, 16]
  // CHECK: return %arg0, %[[HALF]]
  func.func @slices(%top: vector<8x16xf16>, %bottom: vector<8x16xf16>, %empty: vector<16x16xf16>) -> (vector<8x16xf16>, vector<4x16xf16>) {
    %0 = vector.insert_strided_slice %top, %empty {offsets = [0, 0], strides = [1, 1]} : vector<8x16xf16> into vector<16x16xf16>
    %1 = vector.insert_strided_slice %bottom, %0 {offsets = [8, 0], strides = [1, 1]} : vector<8x16xf16> into vector<16x16xf16>
    %2 = vector.extract_strided_slice %1 {offsets = [0, 0], sizes = [8, 16], strides = [1, 1]} : vector<16x16xf16> to vector<8x16xf16>
    %3 = vector.extract_strided_slice %1 {offsets = [12, 0], sizes = [4, 16], strides = [1, 1]} : vector<16x16xf16> to vector<4x16xf16>
    return %2, %3 : vector<8x16xf16>, vector<4x16xf16>
  }
}
