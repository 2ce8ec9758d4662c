// MLIR 22 refuses this layout, and has no inst_data to go by.
#rows = #xegpu.layout<sg_layout = [${subgroups}, 1], sg_data = [8, 32]>
#one = #xegpu.layout<sg_layout = [${subgroups}, 1], sg_data = [1, 32]>
!tile = vector<${8 * subgroups}x32xf32>

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @add_row(%X: memref<64x32xf32>, %row: memref<1x32xf32>, %Y: memref<64x32xf32>) kernel {
      %height = arith.constant ${8 * subgroups} : index
      %x = gpu.block_id x
      %top = arith.muli %x, %height : index
      %from = xegpu.create_nd_tdesc %X : memref<64x32xf32> -> !xegpu.tensor_desc<${8 * subgroups}x32xf32>
      %added = xegpu.create_nd_tdesc %row : memref<1x32xf32> -> !xegpu.tensor_desc<1x32xf32, #one>
      %to = xegpu.create_nd_tdesc %Y : memref<64x32xf32> -> !xegpu.tensor_desc<${8 * subgroups}x32xf32>
      %tile = xegpu.load_nd %from[%top, 0] : !xegpu.tensor_desc<${8 * subgroups}x32xf32> -> !tile
      %single = xegpu.load_nd %added[0, 0] : !xegpu.tensor_desc<1x32xf32, #one> -> vector<1x32xf32>
      %repeated = vector.broadcast %single : vector<1x32xf32> to !tile
      %sum = arith.addf %tile, %repeated : !tile
      xegpu.store_nd %sum, %to[%top, 0] {layout = #rows} : !tile, !xegpu.tensor_desc<${8 * subgroups}x32xf32>
      gpu.return
    }
  }

  func.func @main(%X: memref<64x32xf32>, %row: memref<1x32xf32>, %Y: memref<64x32xf32>) {
    %c1 = arith.constant 1 : index
    %grid = arith.constant ${8 / subgroups} : index
    %lanes = arith.constant ${16 * subgroups} : index
    gpu.launch_func @m::@add_row blocks in (%grid, %c1, %c1) threads in (%lanes, %c1, %c1)
        args(%X : memref<64x32xf32>, %row : memref<1x32xf32>, %Y : memref<64x32xf32>)
    return
  }

  func.func @plain(%X: memref<64x32xf32>, %row: memref<1x32xf32>, %Y: memref<64x32xf32>) {
    affine.for %i = 0 to 64 {
      affine.for %j = 0 to 32 {
        %x = affine.load %X[%i, %j] : memref<64x32xf32>
        %r = affine.load %row[0, %j] : memref<1x32xf32>
        %sum = arith.addf %x, %r : f32
        affine.store %sum, %Y[%i, %j] : memref<64x32xf32>
      }
    }
    return
  }
}
