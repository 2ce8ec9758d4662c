func.func @twice(%X: memref<${n}xf32>, %Y: memref<${n}xf32>) {
  linalg.add ins(%X, %X : memref<${n}xf32>, memref<${n}xf32>) outs(%Y : memref<${n}xf32>)
  return
}
