// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-avoid-partial-transforms))' | FileCheck %s

gpu.module @marked attributes {xetune.bounds_by_word} {
  // CHECK:     load_nd {{.*}}packed{{.*}}16x16xf16
  // CHECK-NOT: packed
  // CHECK:     load_nd {{.*}}16x16xf16
  // CHECK-NOT: packed
  // CHECK:     %[[ALL:.*]] = xegpu.load_nd {{.*}}array_length = 4{{.*}} -> vector<128xi8>
  // CHECK:     extract_strided_slice %[[ALL]] {offsets = [0], sizes = [32]
  func.func @f(%even: memref<62x64xf16>, %odd: memref<63x64xf16>, %bytes: memref<62x64xi8>) -> vector<32xi8> {
    %a = xegpu.create_nd_tdesc %even : memref<62x64xf16> -> !xegpu.tensor_desc<16x16xf16>
    %0 = xegpu.load_nd %a[0, 0] <{packed}> : !xegpu.tensor_desc<16x16xf16> -> vector<16xf16>
    %b = xegpu.create_nd_tdesc %odd : memref<63x64xf16> -> !xegpu.tensor_desc<16x16xf16>
    %1 = xegpu.load_nd %b[0, 0] <{packed}> : !xegpu.tensor_desc<16x16xf16> -> vector<16xf16>
    %c = xegpu.create_nd_tdesc %bytes : memref<62x64xi8> -> !xegpu.tensor_desc<32x16xi8>
    %2 = xegpu.load_nd %c[0, 0] <{packed}> : !xegpu.tensor_desc<32x16xi8> -> vector<32xi8>
    return %2 : vector<32xi8>
  }
}

gpu.module @other {
  // CHECK: @other
  // CHECK: load_nd {{.*}}packed
  func.func @f(%odd: memref<63x64xf16>) {
    %b = xegpu.create_nd_tdesc %odd : memref<63x64xf16> -> !xegpu.tensor_desc<16x16xf16>
    %1 = xegpu.load_nd %b[0, 0] <{packed}> : !xegpu.tensor_desc<16x16xf16> -> vector<16xf16>
    return
  }
}
