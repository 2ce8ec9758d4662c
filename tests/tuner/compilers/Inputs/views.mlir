// Kernels that reach their arguments through views and casts.
gpu.module @views {
  // Each workgroup copies 8 rows of the right half of A.
  gpu.func @window(%A: memref<32x64xf32>, %C: memref<32x32xf32>) kernel {
    %c8 = arith.constant 8 : index
    %x = gpu.block_id x
    %row = arith.muli %x, %c8 : index
    %part = memref.subview %A[%row, 32] [8, 32] [1, 1] : memref<32x64xf32> to memref<8x32xf32, strided<[64, 1], offset: ?>>
    %from = xegpu.create_nd_tdesc %part : memref<8x32xf32, strided<[64, 1], offset: ?>> -> !xegpu.tensor_desc<8x16xf32>
    %to = xegpu.create_nd_tdesc %C : memref<32x32xf32> -> !xegpu.tensor_desc<8x16xf32>
    %left = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
    %right = xegpu.load_nd %from[0, 16] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
    xegpu.store_nd %left, %to[%row, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    xegpu.store_nd %right, %to[%row, 16] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }

  // The same result, an element for each lane, through a chain of views.
  gpu.func @chain(%A: memref<32x64xf32>, %C: memref<32x32xf32>) kernel {
    %c1 = arith.constant 1 : index
    %row = gpu.block_id x
    %column = gpu.thread_id x
    %global = memref.memory_space_cast %A : memref<32x64xf32> to memref<32x64xf32, 1>
    %halves = memref.expand_shape %global [[0], [1, 2]] output_shape [32, 2, 32] : memref<32x64xf32, 1> into memref<32x2x32xf32, 1>
    %value = memref.load %halves[%row, %c1, %column] : memref<32x2x32xf32, 1>
    %flat = memref.collapse_shape %C [[0, 1]] : memref<32x32xf32> into memref<1024xf32>
    %turned = memref.reinterpret_cast %flat to offset: [0], sizes: [32, 32], strides: [1, 32]
        : memref<1024xf32> to memref<32x32xf32, strided<[1, 32]>>
    %open = memref.cast %turned : memref<32x32xf32, strided<[1, 32]>> to memref<?x?xf32, strided<[?, ?], offset: ?>>
    memref.store %value, %open[%column, %row] : memref<?x?xf32, strided<[?, ?], offset: ?>>
    gpu.return
  }

  // And again, with a scattered load from one row.
  gpu.func @scattered(%A: memref<32x64xf32>, %C: memref<32x32xf32>) kernel {
    %all = arith.constant true
    %row = gpu.block_id x
    %column = gpu.thread_id x
    %half = memref.subview %A[%row, 32] [1, 32] [1, 1] : memref<32x64xf32> to memref<32xf32, strided<[1], offset: ?>>
    %value = xegpu.load %half[%column], %all : memref<32xf32, strided<[1], offset: ?>>, index, i1 -> f32
    memref.store %value, %C[%row, %column] : memref<32x32xf32>
    gpu.return
  }
}

func.func @plain(%A: memref<32x64xf32>, %C: memref<32x32xf32>) {
  %half = memref.subview %A[0, 32] [32, 32] [1, 1] : memref<32x64xf32> to memref<32x32xf32, strided<[64, 1], offset: 32>>
  memref.copy %half, %C : memref<32x32xf32, strided<[64, 1], offset: 32>> to memref<32x32xf32>
  return
}
