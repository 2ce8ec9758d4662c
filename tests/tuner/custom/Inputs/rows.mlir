// Y = 2 X, for any number of rows.
gpu.module @kernels {
  gpu.func @twice(%X: memref<?x64xf32>, %Y: memref<?x64xf32>) kernel {
    %c0 = arith.constant 0 : index
    %tile = arith.constant ${rows} : index
    %id = gpu.block_id x
    %top = arith.muli %id, %tile : index
    %height = memref.dim %X, %c0 : memref<?x64xf32>
    %from = xegpu.create_nd_tdesc %X, shape: [%height, 64], strides: [64, 1] : memref<?x64xf32> -> !xegpu.tensor_desc<${rows}x64xf32, #xegpu.layout<sg_layout = [${rows // 8}, 4], sg_data = [8, 16]>>
    %to = xegpu.create_nd_tdesc %Y, shape: [%height, 64], strides: [64, 1] : memref<?x64xf32> -> !xegpu.tensor_desc<${rows}x64xf32, #xegpu.layout<sg_layout = [${rows // 8}, 4], sg_data = [8, 16]>>
    %x = xegpu.load_nd %from[%top, %c0] : !xegpu.tensor_desc<${rows}x64xf32, #xegpu.layout<sg_layout = [${rows // 8}, 4], sg_data = [8, 16]>> -> vector<${rows}x64xf32>
    %y = arith.addf %x, %x : vector<${rows}x64xf32>
    xegpu.store_nd %y, %to[%top, %c0] : vector<${rows}x64xf32>, !xegpu.tensor_desc<${rows}x64xf32, #xegpu.layout<sg_layout = [${rows // 8}, 4], sg_data = [8, 16]>>
    gpu.return
  }
}

func.func @reference(%X: memref<${M}x64xf32>, %Y: memref<${M}x64xf32>) {
  linalg.add ins(%X, %X : memref<${M}x64xf32>, memref<${M}x64xf32>) outs(%Y : memref<${M}x64xf32>)
  return
}
