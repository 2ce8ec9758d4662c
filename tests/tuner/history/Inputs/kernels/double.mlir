// Y = 2 X, at lane level.
gpu.module @m {
  gpu.func @double(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) kernel {
    %i = gpu.global_id x
    %x = memref.load %X[%i] : memref<${n}xf32>
    %y = arith.addf %x, %x : f32
    memref.store %y, %Y[%i] : memref<${n}xf32>
    gpu.return
  }
}
