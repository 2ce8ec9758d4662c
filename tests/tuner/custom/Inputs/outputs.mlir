// Scaled = alpha X for the first n elements, and Count is raised by step there.
gpu.module @m {
  gpu.func @both(%Scaled: memref<100xf32>, %alpha: f32, %X: memref<100xf32>, %n: index, %Count: memref<100xi32>, %step: i8) kernel {
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %x = memref.load %X[%i] : memref<100xf32>
      %y = arith.mulf %x, %alpha : f32
      memref.store %y, %Scaled[%i] : memref<100xf32>
      %old = memref.load %Count[%i] : memref<100xi32>
      %wide = arith.extsi %step : i8 to i32
      %new = arith.addi %old, %wide : i32
      memref.store %new, %Count[%i] : memref<100xi32>
    }
    gpu.return
  }
}

func.func @loops(%Scaled: memref<100xf32>, %alpha: f32, %X: memref<100xf32>, %n: index, %Count: memref<100xi32>, %step: i8) {
  %by = arith.extsi %step : i8 to i32
  affine.for %i = 0 to %n {
    %x = affine.load %X[%i] : memref<100xf32>
    %product = arith.mulf %x, %alpha : f32
    affine.store %product, %Scaled[%i] : memref<100xf32>
    %count = affine.load %Count[%i] : memref<100xi32>
    %sum = arith.addi %count, %by : i32
    affine.store %sum, %Count[%i] : memref<100xi32>
  }
  return
}

func.func @tensors(%Scaled: tensor<100xf32>, %alpha: f32, %X: tensor<100xf32>, %n: index, %Count: tensor<100xi32>, %step: i8)
    -> (tensor<100xf32>, tensor<100xi32>) {
  %by = arith.extsi %step : i8 to i32
  %alphas = tensor.splat %alpha : tensor<100xf32>
  %steps = tensor.splat %by : tensor<100xi32>
  %product = arith.mulf %X, %alphas : tensor<100xf32>
  %sum = arith.addi %Count, %steps : tensor<100xi32>
  return %product, %sum : tensor<100xf32>, tensor<100xi32>
}
