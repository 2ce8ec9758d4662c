// The upper half of a word reaches Intel's compiler as a shift and a truncation.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: OpShiftRightLogical

gpu.module @m {
  gpu.func @f(%y: memref<16xi16>, %word: i32, %i: index) kernel {
    %places = arith.constant 16 : i32
    %shifted = arith.shrui %word, %places : i32
    %high = arith.trunci %shifted : i32 to i16
    memref.store %high, %y[%i] : memref<16xi16>
    gpu.return
  }
}
