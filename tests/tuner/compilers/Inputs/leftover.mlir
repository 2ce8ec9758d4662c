// Lane-level code, in which one layout is left over from an earlier stage.
gpu.module @m {
  gpu.func @square(%X: memref<16x32xf16>, %Y: memref<8x16xf32>) kernel {
    %top = xegpu.create_nd_tdesc %X : memref<16x32xf16> -> !xegpu.tensor_desc<8x16xf16>
    %all = xegpu.create_nd_tdesc %X : memref<16x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    %out = xegpu.create_nd_tdesc %Y : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
    %rows = xegpu.load_nd %top[0, 0] : !xegpu.tensor_desc<8x16xf16> -> vector<8xf16>
    %columns = xegpu.load_nd %all[0, 16] <{packed}> : !xegpu.tensor_desc<16x16xf16> -> vector<16xf16>
    %product = xegpu.dpas %rows, %columns {old = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>}
        : vector<8xf16>, vector<16xf16> -> vector<8xf32>
    xegpu.store_nd %product, %out[0, 0] : vector<8xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}

func.func @plain(%X: tensor<16x32xf16>) -> tensor<8x16xf32> {
  %rows = tensor.extract_slice %X[0, 0] [8, 16] [1, 1] : tensor<16x32xf16> to tensor<8x16xf16>
  %columns = tensor.extract_slice %X[0, 16] [16, 16] [1, 1] : tensor<16x32xf16> to tensor<16x16xf16>
  %zero = arith.constant dense<0.0> : tensor<8x16xf32>
  %product = linalg.matmul ins(%rows, %columns : tensor<8x16xf16>, tensor<16x16xf16>) outs(%zero : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %product : tensor<8x16xf32>
}
