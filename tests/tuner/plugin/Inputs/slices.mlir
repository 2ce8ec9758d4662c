func.func @rows(%table: tensor<9x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = tensor.extract_slice %table[8, 0, 0] [1, 3, 4] [1, 1, 1] : tensor<9x3x4xf32> to tensor<1x3x4xf32>
  %1 = tensor.extract_slice %table[2, 0, 0] [1, 3, 4] [1, 1, 1] : tensor<9x3x4xf32> to tensor<1x3x4xf32>
  %2 = tensor.concat dim(0) %0, %1 : (tensor<1x3x4xf32>, tensor<1x3x4xf32>) -> tensor<2x3x4xf32>
  return %2 : tensor<2x3x4xf32>
}
