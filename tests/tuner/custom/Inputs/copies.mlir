// Each kernel copies X to Y with two subgroups, in another form of XeGPU.
!T = memref<16x32xf32>
!flat = memref<512xf32>
!block = !xegpu.tensor_desc<8x16xf32>
!tile = vector<8x16xf32>
!offsets = vector<16xindex>
!mask = vector<16xi1>
#whole = #xegpu.layout<sg_layout = [1, 1], sg_data = [8, 32], inst_data = [8, 16]>
!wide = !xegpu.tensor_desc<8x32xf32, #whole>
!pair = !xegpu.tensor_desc<8x16xf16, #xegpu.block_tdesc_attr<array_length = 2, boundary_check = false>>

gpu.module @m {
  gpu.func @chunks(%X: !T, %Y: !T) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %x = memref.collapse_shape %X [[0, 1]] : !T into !flat
    %y = memref.collapse_shape %Y [[0, 1]] : !T into !flat
    %lanes = vector.step : !offsets
    %four = arith.constant dense<4> : !offsets
    %stride = arith.constant dense<64> : !offsets
    %first = arith.muli %lanes, %four : !offsets
    %all = arith.constant dense<true> : !mask
    scf.for %i = %c0 to %c8 step %c1 iter_args(%at = %first) -> !offsets {
      %v = xegpu.load %x[%at], %all <{chunk_size = 4}> : !flat, !offsets, !mask -> vector<16x4xf32>
      xegpu.store %v, %y[%at], %all <{chunk_size = 4}> : vector<16x4xf32>, !flat, !offsets, !mask
      %next = arith.addi %at, %stride : !offsets
      scf.yield %next : !offsets
    }
    gpu.return
  }

  // Every lane reads the same element, which is then their maximum.
  gpu.func @reduction(%X: !T, %Y: !T) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c512 = arith.constant 512 : index
    %x = memref.collapse_shape %X [[0, 1]] : !T into !flat
    %y = memref.collapse_shape %Y [[0, 1]] : !T into !flat
    %all = arith.constant dense<true> : !mask
    scf.for %i = %c0 to %c512 step %c1 {
      %at = vector.broadcast %i : index to !offsets
      %v = xegpu.load %x[%at], %all : !flat, !offsets, !mask -> vector<16xf32>
      %most = vector.reduction <maxnumf>, %v : vector<16xf32> into f32
      %same = vector.broadcast %most : f32 to vector<16xf32>
      xegpu.store %same, %y[%at], %all : vector<16xf32>, !flat, !offsets, !mask
    }
    gpu.return
  }

  gpu.func @shared(%X: !T, %Y: !T) kernel {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %c512 = arith.constant 512 : index
    %x = memref.collapse_shape %X [[0, 1]] : !T into !flat
    %y = memref.collapse_shape %Y [[0, 1]] : !T into !flat
    %slm = memref.alloca() : memref<512xf32, 3>
    %lanes = vector.step : !offsets
    %four = arith.constant dense<4> : !offsets
    %first = arith.muli %lanes, %four : !offsets
    %all = arith.constant dense<true> : !mask
    scf.for %i = %c0 to %c512 step %c64 {
      %start = vector.broadcast %i : index to !offsets
      %at = arith.addi %start, %first : !offsets
      %v = xegpu.load %x[%at], %all <{chunk_size = 4}> : !flat, !offsets, !mask -> vector<16x4xf32>
      xegpu.store %v, %slm[%at], %all <{chunk_size = 4}> : vector<16x4xf32>, memref<512xf32, 3>, !offsets, !mask
      gpu.barrier
      %w = xegpu.load %slm[%at], %all <{chunk_size = 4}> : memref<512xf32, 3>, !offsets, !mask -> vector<16x4xf32>
      xegpu.store %w, %y[%at], %all <{chunk_size = 4}> : vector<16x4xf32>, !flat, !offsets, !mask
    }
    gpu.return
  }

  // The matrices are seen as 16 x 64 halves.
  gpu.func @array(%X: !T, %Y: !T) kernel {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %sg = gpu.subgroup_id : index
    %row = arith.muli %sg, %c8 : index
    %x = memref.extract_aligned_pointer_as_index %X : !T -> index
    %y = memref.extract_aligned_pointer_as_index %Y : !T -> index
    %x64 = arith.index_cast %x : index to i64
    %y64 = arith.index_cast %y : index to i64
    %from = xegpu.create_nd_tdesc %x64, shape: [16, 64], strides: [64, 1] : i64 -> !pair
    %to = xegpu.create_nd_tdesc %y64, shape: [16, 64], strides: [64, 1] : i64 -> !xegpu.tensor_desc<8x16xf16>
    scf.for %left = %c0 to %c64 step %c32 {
      %right = arith.addi %left, %c16 : index
      xegpu.prefetch_nd %from[%row, %right] : !pair
      %both = xegpu.load_nd %from[%row, %left] : !pair -> vector<2x8x16xf16>
      %a = vector.extract %both[0] : vector<8x16xf16> from vector<2x8x16xf16>
      %b = vector.extract %both[1] : vector<8x16xf16> from vector<2x8x16xf16>
      xegpu.store_nd %a, %to[%row, %left] : vector<8x16xf16>, !xegpu.tensor_desc<8x16xf16>
      xegpu.store_nd %b, %to[%row, %right] : vector<8x16xf16>, !xegpu.tensor_desc<8x16xf16>
    }
    gpu.return
  }

  gpu.func @joined(%X: !T, %Y: !T) kernel {
    %c4 = arith.constant 4 : index
    %c16 = arith.constant 16 : index
    %sg = gpu.subgroup_id : index
    %column = arith.muli %sg, %c16 : index
    %from = xegpu.create_nd_tdesc %X : !T -> !xegpu.tensor_desc<4x16xf32>
    %to = xegpu.create_nd_tdesc %Y : !T -> !block
    %zero = arith.constant dense<0.0> : !tile
    affine.for %row = 0 to 16 step 8 {
      %below = arith.addi %row, %c4 : index
      %a = xegpu.load_nd %from[%row, %column] : !xegpu.tensor_desc<4x16xf32> -> vector<4x16xf32>
      %b = xegpu.load_nd %from[%below, %column] : !xegpu.tensor_desc<4x16xf32> -> vector<4x16xf32>
      %half = vector.insert_strided_slice %a, %zero {offsets = [0, 0], strides = [1, 1]} : vector<4x16xf32> into !tile
      %all = vector.insert_strided_slice %b, %half {offsets = [4, 0], strides = [1, 1]} : vector<4x16xf32> into !tile
      xegpu.store_nd %all, %to[%row, %column] : !tile, !block
    }
    gpu.return
  }

  // A tile goes from X to Y, which the second turn reads in place of X.
  gpu.func @swapped(%X: !T, %Y: !T) kernel {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %sg = gpu.subgroup_id : index
    %column = arith.muli %sg, %c16 : index
    %x = xegpu.create_nd_tdesc %X : !T -> !block
    %y = xegpu.create_nd_tdesc %Y : !T -> !block
    scf.for %row = %c0 to %c16 step %c8 {
      scf.for %turn = %c0 to %c16 step %c8 iter_args(%from = %x) -> !block {
        %v = xegpu.load_nd %from[%row, %column] : !block -> !tile
        xegpu.store_nd %v, %y[%row, %column] : !tile, !block
        scf.yield %y : !block
      }
    }
    gpu.return
  }

  // A mask and its complement each store a part.
  gpu.func @masks(%X: !T, %Y: !T) kernel {
    %x = memref.collapse_shape %X [[0, 1]] : !T into !flat
    %y = memref.collapse_shape %Y [[0, 1]] : !T into !flat
    %lanes = vector.step : !offsets
    %all = vector.constant_mask [16] : !mask
    %nine = vector.constant_mask [9] : !mask
    %rest = arith.xori %nine, %all : !mask
    %zero = arith.constant dense<0.0> : vector<2x16xf32>
    affine.for %i = 0 to 512 step 16 {
      %start = vector.broadcast %i : index to !offsets
      %at = arith.addi %start, %lanes : !offsets
      %v = scf.execute_region -> vector<16xf32> {
        %loaded = xegpu.load %x[%at], %all : !flat, !offsets, !mask -> vector<16xf32>
        scf.yield %loaded : vector<16xf32>
      }
      %rows = vector.insert %v, %zero[1] : vector<16xf32> into vector<2x16xf32>
      %row = vector.extract %rows[1] : vector<16xf32> from vector<2x16xf32>
      xegpu.store %row, %y[%at], %rest : vector<16xf32>, !flat, !offsets, !mask
      // The count runs from 9 down to -22. A lane with a wrong flag stores 0.
      %count = affine.apply affine_map<(i) -> (9 - i floordiv 16)>(%i)
      %some = vector.create_mask %count : !mask
      %bound = vector.broadcast %count : index to !offsets
      %expected = arith.cmpi slt, %lanes, %bound : !offsets
      %agree = arith.cmpi eq, %some, %expected : !mask
      %other = vector.extract %rows[0] : vector<16xf32> from vector<2x16xf32>
      %w = arith.select %agree, %row, %other : !mask, vector<16xf32>
      xegpu.store %w, %y[%at], %nine : vector<16xf32>, !flat, !offsets, !mask
    }
    gpu.return
  }

  // Each subgroup has a branch of its own, in which it is number 0.
  gpu.func @ranges(%X: !T, %Y: !T) kernel {
    %c0 = arith.constant 0 : index
    %sg = gpu.subgroup_id : index
    %first = arith.cmpi eq, %sg, %c0 : index
    %second = arith.cmpi ne, %sg, %c0 : index
    %from = xegpu.create_nd_tdesc %X : !T -> !wide
    %to = xegpu.create_nd_tdesc %Y : !T -> !wide
    scf.if %first {
      %v = xegpu.load_nd %from[0, 0] : !wide -> vector<8x32xf32>
      xegpu.store_nd %v, %to[0, 0] : vector<8x32xf32>, !wide
    } {sg_id_range = #xegpu.range<[0, 1]>}
    scf.if %second {
      %v = xegpu.load_nd %from[8, 0] : !wide -> vector<8x32xf32>
      xegpu.store_nd %v, %to[8, 0] : vector<8x32xf32>, !wide
    } {sg_id_range = #xegpu.range<[1, 2]>}
    gpu.return
  }
}

func.func @copy(%X: tensor<16x32xf32>) -> tensor<16x32xf32> {
  return %X : tensor<16x32xf32>
}
