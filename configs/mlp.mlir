// A three-layer MLP, in the form that torch-mlir gives to f16 linear layers:
// each multiplies by its transposed weights in f32, rounds, and adds its bias.
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>

func.func @mlp(%x: tensor<32x64xf16>,
               %w1: tensor<128x64xf16>, %b1: tensor<128xf16>,
               %w2: tensor<128x128xf16>, %b2: tensor<128xf16>,
               %w3: tensor<32x128xf16>, %b3: tensor<32xf16>) -> tensor<32x32xf16> {
  %zero = arith.constant 0.0 : f32
  %zero16 = arith.constant 0.0 : f16
  %wide = tensor.empty() : tensor<32x128xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%wide : tensor<32x128xf32>) -> tensor<32x128xf32>
  %hidden = tensor.empty() : tensor<32x128xf16>

  %e1 = tensor.empty() : tensor<64x128xf16>
  %t1 = linalg.transpose ins(%w1 : tensor<128x64xf16>) outs(%e1 : tensor<64x128xf16>) permutation = [1, 0]
  %product1 = linalg.matmul ins(%x, %t1 : tensor<32x64xf16>, tensor<64x128xf16>)
      outs(%zeros : tensor<32x128xf32>) -> tensor<32x128xf32>
  %rounded1 = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%product1 : tensor<32x128xf32>) outs(%hidden : tensor<32x128xf16>) {
  ^bb0(%in: f32, %out: f16):
    %0 = arith.truncf %in : f32 to f16
    linalg.yield %0 : f16
  } -> tensor<32x128xf16>
  %biased1 = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%rounded1, %b1 : tensor<32x128xf16>, tensor<128xf16>) outs(%hidden : tensor<32x128xf16>) {
  ^bb0(%in: f16, %bias: f16, %out: f16):
    %0 = arith.addf %in, %bias : f16
    linalg.yield %0 : f16
  } -> tensor<32x128xf16>
  %h1 = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%biased1 : tensor<32x128xf16>) outs(%hidden : tensor<32x128xf16>) {
  ^bb0(%in: f16, %out: f16):
    %0 = arith.cmpf ugt, %in, %zero16 : f16
    %1 = arith.select %0, %in, %zero16 : f16
    linalg.yield %1 : f16
  } -> tensor<32x128xf16>

  %e2 = tensor.empty() : tensor<128x128xf16>
  %t2 = linalg.transpose ins(%w2 : tensor<128x128xf16>) outs(%e2 : tensor<128x128xf16>) permutation = [1, 0]
  %product2 = linalg.matmul ins(%h1, %t2 : tensor<32x128xf16>, tensor<128x128xf16>)
      outs(%zeros : tensor<32x128xf32>) -> tensor<32x128xf32>
  %rounded2 = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%product2 : tensor<32x128xf32>) outs(%hidden : tensor<32x128xf16>) {
  ^bb0(%in: f32, %out: f16):
    %0 = arith.truncf %in : f32 to f16
    linalg.yield %0 : f16
  } -> tensor<32x128xf16>
  %biased2 = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%rounded2, %b2 : tensor<32x128xf16>, tensor<128xf16>) outs(%hidden : tensor<32x128xf16>) {
  ^bb0(%in: f16, %bias: f16, %out: f16):
    %0 = arith.addf %in, %bias : f16
    linalg.yield %0 : f16
  } -> tensor<32x128xf16>
  %h2 = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%biased2 : tensor<32x128xf16>) outs(%hidden : tensor<32x128xf16>) {
  ^bb0(%in: f16, %out: f16):
    %0 = arith.cmpf ugt, %in, %zero16 : f16
    %1 = arith.select %0, %in, %zero16 : f16
    linalg.yield %1 : f16
  } -> tensor<32x128xf16>

  %wide3 = tensor.empty() : tensor<32x32xf32>
  %zeros3 = linalg.fill ins(%zero : f32) outs(%wide3 : tensor<32x32xf32>) -> tensor<32x32xf32>
  %result = tensor.empty() : tensor<32x32xf16>
  %e3 = tensor.empty() : tensor<128x32xf16>
  %t3 = linalg.transpose ins(%w3 : tensor<32x128xf16>) outs(%e3 : tensor<128x32xf16>) permutation = [1, 0]
  %product3 = linalg.matmul ins(%h2, %t3 : tensor<32x128xf16>, tensor<128x32xf16>)
      outs(%zeros3 : tensor<32x32xf32>) -> tensor<32x32xf32>
  %rounded3 = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%product3 : tensor<32x32xf32>) outs(%result : tensor<32x32xf16>) {
  ^bb0(%in: f32, %out: f16):
    %0 = arith.truncf %in : f32 to f16
    linalg.yield %0 : f16
  } -> tensor<32x32xf16>
  %biased3 = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%rounded3, %b3 : tensor<32x32xf16>, tensor<32xf16>) outs(%result : tensor<32x32xf16>) {
  ^bb0(%in: f16, %bias: f16, %out: f16):
    %0 = arith.addf %in, %bias : f16
    linalg.yield %0 : f16
  } -> tensor<32x32xf16>
  return %biased3 : tensor<32x32xf16>
}
