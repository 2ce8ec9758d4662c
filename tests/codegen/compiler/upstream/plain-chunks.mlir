// A chunk of three floats is taken to start at a multiple of 16 bytes.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: OpStore {{[^\\]*}} Aligned 16

gpu.module @m {
  gpu.func @f(%y: i64, %chunk: vector<3xf32>, %i: index, %mask: i1) kernel {
    xegpu.store %chunk, %y[%i], %mask <{chunk_size = 3}> : vector<3xf32>, i64, index, i1
    gpu.return
  }
}
