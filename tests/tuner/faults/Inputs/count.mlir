// Counts to 8 and adds that to X. With a step of 0 it never gets there.
gpu.module @kernels {
  gpu.func @count(%X: memref<16xi32>, %Y: memref<16xi32>) kernel
      attributes {known_block_size = array<i32: 16, 1, 1>} {
    %lane = gpu.thread_id x
    %start = arith.constant 0 : i32
    %limit = arith.constant 8 : i32
    %step = arith.constant ${step} : i32
    %end = scf.while (%i = %start) : (i32) -> i32 {
      %below = arith.cmpi slt, %i, %limit : i32
      scf.condition(%below) %i : i32
    } do {
    ^bb0(%i: i32):
      memref.store %i, %Y[%lane] : memref<16xi32>
      %next = arith.addi %i, %step : i32
      scf.yield %next : i32
    }
    %x = memref.load %X[%lane] : memref<16xi32>
    %sum = arith.addi %x, %end : i32
    memref.store %sum, %Y[%lane] : memref<16xi32>
    gpu.return
  }
}
