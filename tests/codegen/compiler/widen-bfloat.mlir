// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-widen-bfloat))' | FileCheck %s

gpu.module @m {
  // CHECK: arith.extf
  // CHECK: arith.addf {{.*}} : vector<8xf32>
  // CHECK-NEXT: arith.truncf
  func.func @f(%v: vector<8xbf16>) -> vector<8xbf16> {
    %sum = arith.addf %v, %v : vector<8xbf16>
    return %sum : vector<8xbf16>
  }
}
