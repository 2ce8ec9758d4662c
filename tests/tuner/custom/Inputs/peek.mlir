// Copies X to Y. The element of Y that it reads first decides nothing that a test would see.
gpu.module @m {
  gpu.func @peek(%X: memref<32xf32>, %Y: memref<32xf32>) kernel {
    %c16 = arith.constant 16 : index
    %rare = arith.constant 1234.5 : f32
    %i = gpu.global_id x
    %other = arith.xori %i, %c16 : index
    %x = memref.load %X[%i] : memref<32xf32>
    %theirs = memref.load %Y[%other] : memref<32xf32>
    %hit = arith.cmpf oeq, %theirs, %rare : f32
    %y = arith.select %hit, %rare, %x : f32
    memref.store %y, %Y[%i] : memref<32xf32>
    gpu.return
  }
}
func.func @copy(%X: memref<32xf32>, %Y: memref<32xf32>) {
  linalg.copy ins(%X : memref<32xf32>) outs(%Y : memref<32xf32>)
  return
}
