// Copies X to Y through a row-major tile of SLM, from rows to columns of subgroups.
#rows = #xegpu.layout<sg_layout = [2, 1], sg_data = [8, 32], inst_data = [8, 16], lane_layout = [1, 16], lane_data = [1, 1]>
#columns = #xegpu.layout<sg_layout = [1, 2], sg_data = [16, 16], inst_data = [8, 16], lane_layout = [1, 16], lane_data = [1, 1]>
!T = memref<16x32xf32>
!tile = vector<16x32xf32>
!slm = !xegpu.mem_desc<16x32xf32>
gpu.module @m {
  gpu.func @exchange(%X: !T, %Y: !T) kernel {
    %c0 = arith.constant 0 : index
    %bytes = memref.alloca() : memref<2048xi8, 3>
    %slm = xegpu.create_mem_desc %bytes : memref<2048xi8, 3> -> !slm
    %xs = xegpu.create_nd_tdesc %X : !T -> !xegpu.tensor_desc<16x32xf32, #rows>
    %ys = xegpu.create_nd_tdesc %Y : !T -> !xegpu.tensor_desc<16x32xf32, #columns>
    %x = xegpu.load_nd %xs[%c0, %c0] <{layout = #rows}> : !xegpu.tensor_desc<16x32xf32, #rows> -> !tile
    xegpu.store_matrix %x, %slm[%c0, %c0] <{layout = #rows}> : !tile, !slm, index, index
    gpu.barrier
    %y = xegpu.load_matrix %slm[%c0, %c0] <{layout = #columns}> : !slm, index, index -> !tile
    xegpu.store_nd %y, %ys[%c0, %c0] <{layout = #columns}> : !tile, !xegpu.tensor_desc<16x32xf32, #columns>
    gpu.return
  }
}

func.func @copy(%X: tensor<16x32xf32>) -> tensor<16x32xf32> {
  return %X : tensor<16x32xf32>
}
