// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-read-halves-in-place,cse))' | FileCheck %s
// CHECK: %[[HALVES:.*]] = vector.bitcast {{.*}} to vector<2xi16>
// CHECK: %[[LOW:.*]] = vector.extract %[[HALVES]][0]
// CHECK: %[[HIGH:.*]] = vector.extract %[[HALVES]][1]
// CHECK: return %[[LOW]], %[[HIGH]]

gpu.module @m {
  func.func @f(%word: i32) -> (i16, i16) {
    %places = arith.constant 16 : i32
    %low = arith.trunci %word : i32 to i16
    %shifted = arith.shrui %word, %places : i32
    %high = arith.trunci %shifted : i32 to i16
    return %low, %high : i16, i16
  }
}
