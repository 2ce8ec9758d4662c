// A chunk of eight floats is taken to start at a multiple of 32 bytes.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: OpStore {{[^\\]*}} Aligned 32

gpu.module @m {
  gpu.func @f(%y: i64, %chunk: vector<8xf32>, %i: index, %mask: i1) kernel {
    xegpu.store %chunk, %y[%i], %mask <{chunk_size = 8}> : vector<8xf32>, i64, index, i1
    gpu.return
  }
}
