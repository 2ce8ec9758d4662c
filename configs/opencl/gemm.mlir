// What gemm.cl should compute.
func.func @gemm(%A: memref<${m}x${k}xf32>, %B: memref<${k}x${n}xf32>, %C: memref<${m}x${n}xf32>, %m: i32) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%C : memref<${m}x${n}xf32>)
  linalg.matmul ins(%A, %B : memref<${m}x${k}xf32>, memref<${k}x${n}xf32>) outs(%C : memref<${m}x${n}xf32>)
  return
}
