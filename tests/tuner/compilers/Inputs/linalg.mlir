func.func @f(%A: tensor<32x96xf16>, %B: tensor<96x32xf16>) -> tensor<32x32xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<32x32xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<32x32xf32>) -> tensor<32x32xf32>
  %C = linalg.matmul ins(%A, %B : tensor<32x96xf16>, tensor<96x32xf16>) outs(%start : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %C : tensor<32x32xf32>
}
