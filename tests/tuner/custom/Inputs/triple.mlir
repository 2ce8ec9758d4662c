func.func @triple(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) {
  %three = arith.constant 3.0 : f32
  affine.for %i = 0 to ${n} {
    %x = affine.load %X[%i] : memref<${n}xf32>
    %y = arith.mulf %x, %three : f32
    affine.store %y, %Y[%i] : memref<${n}xf32>
  }
  return
}
