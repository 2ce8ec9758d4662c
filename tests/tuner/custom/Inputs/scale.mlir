// Y = factor X at lane level. A ${placeholder} in a comment is left alone.
gpu.module @m {
  gpu.func @scale(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) kernel {
    %i = gpu.global_id x
    %n = arith.constant ${n} : index
    %factor = arith.constant ${factor}.0 : f32
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %x = memref.load %X[%i] : memref<${n}xf32>
      %y = arith.mulf %x, %factor : f32
      memref.store %y, %Y[%i] : memref<${n}xf32>
    }
    gpu.return
  }
}
