// Each workgroup doubles 8 rows in place. With a step below 8, their tiles overlap.
gpu.module @m {
  gpu.func @twice(%X: memref<16x32xf32>) kernel {
    %step = arith.constant ${step} : index
    %c0 = arith.constant 0 : index
    %g = gpu.block_id x
    %row = arith.muli %g, %step : index
    %t = xegpu.create_nd_tdesc %X : memref<16x32xf32> -> !xegpu.tensor_desc<8x32xf32, #xegpu.layout<sg_layout = [1, 2], sg_data = [8, 16]>>
    %x = xegpu.load_nd %t[%row, %c0] : !xegpu.tensor_desc<8x32xf32, #xegpu.layout<sg_layout = [1, 2], sg_data = [8, 16]>> -> vector<8x32xf32>
    %y = arith.addf %x, %x : vector<8x32xf32>
    xegpu.store_nd %y, %t[%row, %c0] : vector<8x32xf32>, !xegpu.tensor_desc<8x32xf32, #xegpu.layout<sg_layout = [1, 2], sg_data = [8, 16]>>
    gpu.return
  }
}
func.func @reference(%X: memref<16x32xf32>) {
  linalg.add ins(%X, %X : memref<16x32xf32>, memref<16x32xf32>) outs(%X : memref<16x32xf32>)
  return
}
