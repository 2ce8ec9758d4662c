// A test as its owner would write it: host code, and several kernels in two modules.
#a = #xegpu.layout<sg_layout = [2, 2], sg_data = [16, 32], inst_data = [8, 16]>
#b = #xegpu.layout<sg_layout = [2, 2], sg_data = [32, 16], inst_data = [16, 16]>
#c = #xegpu.layout<sg_layout = [2, 2], sg_data = [16, 16], inst_data = [8, 16]>

module @example attributes {gpu.container_module} {
  gpu.module @products {
    // The output comes first, and only the dpas has layouts.
    gpu.func @gemm(%C: memref<64x96xf32>, %alpha: f32, %A: memref<64x128xf16>, %B: memref<128x96xf16>) kernel {
      %c0 = arith.constant 0 : index
      %c32 = arith.constant 32 : index
      %c128 = arith.constant 128 : index
      %y = gpu.block_id y
      %x = gpu.block_id x
      %row = arith.muli %y, %c32 : index
      %column = arith.muli %x, %c32 : index
      %zero = arith.constant dense<0.0> : vector<32x32xf32>
      %left = xegpu.create_nd_tdesc %A : memref<64x128xf16> -> !xegpu.tensor_desc<32x32xf16>
      %right = xegpu.create_nd_tdesc %B : memref<128x96xf16> -> !xegpu.tensor_desc<32x32xf16>
      %sum = scf.for %k = %c0 to %c128 step %c32 iter_args(%acc = %zero) -> vector<32x32xf32> {
        %a = xegpu.load_nd %left[%row, %k] : !xegpu.tensor_desc<32x32xf16> -> vector<32x32xf16>
        %b = xegpu.load_nd %right[%k, %column] : !xegpu.tensor_desc<32x32xf16> -> vector<32x32xf16>
        %next = xegpu.dpas %a, %b, %acc {layout_a = #a, layout_b = #b, layout_cd = #c}
            : vector<32x32xf16>, vector<32x32xf16>, vector<32x32xf32> -> vector<32x32xf32>
        scf.yield %next : vector<32x32xf32>
      }
      %factor = vector.broadcast %alpha : f32 to vector<32x32xf32>
      %scaled = arith.mulf %sum, %factor : vector<32x32xf32>
      %out = xegpu.create_nd_tdesc %C : memref<64x96xf32> -> !xegpu.tensor_desc<32x32xf32>
      xegpu.store_nd %scaled, %out[%row, %column] {layout = #c} : vector<32x32xf32>, !xegpu.tensor_desc<32x32xf32>
      gpu.return
    }
  }

  gpu.module @copies {
    // Subgroup level, on memrefs whose shapes only the host knows.
    gpu.func @copy(%from: memref<?x?xf32>, %to: memref<?x?xf32>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %c16 = arith.constant 16 : index
      %rows = memref.dim %from, %c0 : memref<?x?xf32>
      %columns = memref.dim %from, %c1 : memref<?x?xf32>
      %x = gpu.block_id x
      %row = arith.muli %x, %c8 : index
      %in = xegpu.create_nd_tdesc %from, shape: [%rows, %columns], strides: [%columns, 1]
          : memref<?x?xf32> -> !xegpu.tensor_desc<8x16xf32>
      %out = xegpu.create_nd_tdesc %to, shape: [%rows, %columns], strides: [%columns, 1]
          : memref<?x?xf32> -> !xegpu.tensor_desc<8x16xf32>
      scf.for %column = %c0 to %columns step %c16 {
        %tile = xegpu.load_nd %in[%row, %column] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
        xegpu.store_nd %tile, %out[%row, %column] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
      }
      gpu.return
    }

    // One lane, and no launch in this file.
    gpu.func @total(%values: memref<?xi32>, %count: index, %sum: memref<1xi32>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0 : i32
      %all = scf.for %i = %c0 to %count step %c1 iter_args(%acc = %zero) -> i32 {
        %value = memref.load %values[%i] : memref<?xi32>
        %next = arith.addi %acc, %value : i32
        scf.yield %next : i32
      }
      memref.store %all, %sum[%c0] : memref<1xi32>
      gpu.return
    }
  }

  func.func @launch_copy(%rows: index, %columns: index) {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %from = gpu.alloc(%rows, %columns) : memref<?x?xf32>
    %to = gpu.alloc(%rows, %columns) : memref<?x?xf32>
    %groups = arith.ceildivui %rows, %c8 : index
    gpu.launch_func @copies::@copy blocks in (%groups, %c1, %c1) threads in (%c16, %c1, %c1)
        args(%from : memref<?x?xf32>, %to : memref<?x?xf32>)
    return
  }

  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c20 = arith.constant 20 : index
    %c64 = arith.constant 64 : index
    %alpha = arith.constant 0.25 : f32
    %A = gpu.alloc() : memref<64x128xf16>
    %B = gpu.alloc() : memref<128x96xf16>
    %C = gpu.alloc() : memref<64x96xf32>
    gpu.launch_func @products::@gemm blocks in (%c3, %c2, %c1) threads in (%c64, %c1, %c1)
        args(%C : memref<64x96xf32>, %alpha : f32, %A : memref<64x128xf16>, %B : memref<128x96xf16>)
    %any = memref.cast %C : memref<64x96xf32> to memref<*xf32>
    call @printMemrefF32(%any) : (memref<*xf32>) -> ()
    call @launch_copy(%c20, %c64) : (index, index) -> ()
    return
  }
  func.func private @printMemrefF32(memref<*xf32>)

  func.func @plain_gemm(%C: memref<64x96xf32>, %alpha: f32, %A: memref<64x128xf16>, %B: memref<128x96xf16>) {
    %zero = arith.constant 0.0 : f32
    linalg.fill ins(%zero : f32) outs(%C : memref<64x96xf32>)
    linalg.matmul ins(%A, %B : memref<64x128xf16>, memref<128x96xf16>) outs(%C : memref<64x96xf32>)
    affine.for %i = 0 to 64 {
      affine.for %j = 0 to 96 {
        %sum = affine.load %C[%i, %j] : memref<64x96xf32>
        %scaled = arith.mulf %sum, %alpha : f32
        affine.store %scaled, %C[%i, %j] : memref<64x96xf32>
      }
    }
    return
  }

  func.func @plain_copy(%from: memref<?x?xf32>, %to: memref<?x?xf32>) {
    memref.copy %from, %to : memref<?x?xf32> to memref<?x?xf32>
    return
  }

  func.func @plain_total(%values: memref<?xi32>, %count: index, %sum: memref<1xi32>) {
    %zero = arith.constant 0 : i32
    affine.store %zero, %sum[0] : memref<1xi32>
    affine.for %i = 0 to %count {
      %value = affine.load %values[%i] : memref<?xi32>
      %acc = affine.load %sum[0] : memref<1xi32>
      %next = arith.addi %acc, %value : i32
      affine.store %next, %sum[0] : memref<1xi32>
    }
    return
  }
}
