// The parts of a decoder layer and of a convolutional network, with nothing left on the host.
// RUN: xetune extract %s --dynamic 1..40 | tee %t.yaml | FileCheck %s --check-prefix=EXTRACT
// RUN: rm -rf %t && mkdir %t && cd %t && xetune tune %t.yaml --device model --target b580 --budget 1 --kernels 1
// RUN: %opt %s --pass-pipeline='builtin.module(xetune-apply{strict=true},xetune-lower{strict=true})' -o /dev/null
// RUN: xetune db list --json > trials.jsonl
// RUN: %compare %s --kernels trials.jsonl --sizes 1 37 --pipeline xetune-apply,xetune-lower | FileCheck %s

#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>
#j = affine_map<(i, j) -> (j)>
#hij = affine_map<(h, i, j) -> (h, i, j)>
#per_token = affine_map<(h, i, j) -> (i, j)>
!x = tensor<?x64xf16>
!w = tensor<64x64xf16>
!heads = tensor<2x?x32xf16>
!half = tensor<2x?x16xf16>
!scores = tensor<2x?x?xf16>

// EXTRACT: kernel: rmsnorm, shape: [1..40, 64]
// EXTRACT: kernel: matmul, m: 1..40, n: 64, k: 64, {{.*}}transpose_b: true
// EXTRACT: kernel: rope, tokens: 1..40, heads: 2, head_dim: 32
// EXTRACT: kernel: attention, heads: 2, seq: 1..40, head_dim: 32, {{.*}}mask: true, scale: 0.25
// EXTRACT: kernel: matmul, {{.*}}epilogue: [add]
// CHECK: layer agrees
func.func @layer(%x: tensor<?x64xf16>, %gamma: tensor<64xf16>, %wq: tensor<64x64xf16>, %wo: tensor<64x64xf16>,
                 %cos: tensor<?x32xf16>, %sin: tensor<?x32xf16>, %mask: tensor<?x?xf16>) -> tensor<?x64xf16> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %t = tensor.dim %x, %c0 : !x
  %like_x = tensor.empty(%t) : !x
  %column = tensor.empty(%t) : tensor<?xf32>
  %no_squares = linalg.fill ins(%zero : f32) outs(%column : tensor<?xf32>) -> tensor<?xf32>
  %squares = linalg.generic {indexing_maps = [#ij, #i], iterator_types = ["parallel", "reduction"]} ins(%x : !x) outs(%no_squares : tensor<?xf32>) {
  ^bb0(%a: f16, %sum: f32):
    %wide = arith.extf %a : f16 to f32
    %square = arith.mulf %wide, %wide : f32
    %more = arith.addf %sum, %square : f32
    linalg.yield %more : f32
  } -> tensor<?xf32>
  %normal = linalg.generic {indexing_maps = [#ij, #i, #j, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%x, %squares, %gamma : !x, tensor<?xf32>, tensor<64xf16>) outs(%like_x : !x) {
  ^bb0(%a: f16, %sum: f32, %g: f16, %unused: f16):
    %count = arith.constant 64.0 : f32
    %epsilon = arith.constant 1.0e-6 : f32
    %mean = arith.divf %sum, %count : f32
    %safe = arith.addf %mean, %epsilon : f32
    %factor = math.rsqrt %safe : f32
    %wide = arith.extf %a : f16 to f32
    %scaled = arith.mulf %factor, %wide : f32
    %narrow = arith.truncf %scaled : f32 to f16
    %y = arith.mulf %g, %narrow : f16
    linalg.yield %y : f16
  } -> !x

  %like_w = tensor.empty() : !w
  %turned = linalg.transpose ins(%wq : !w) outs(%like_w : !w) permutation = [1, 0]
  %wide_x = tensor.empty(%t) : tensor<?x64xf32>
  %no_x = linalg.fill ins(%zero : f32) outs(%wide_x : tensor<?x64xf32>) -> tensor<?x64xf32>
  %wide_q = linalg.matmul ins(%normal, %turned : !x, !w) outs(%no_x : tensor<?x64xf32>) -> tensor<?x64xf32>
  %flat_q = linalg.copy ins(%wide_q : tensor<?x64xf32>) outs(%like_x : !x) -> !x
  %split = tensor.expand_shape %flat_q [[0], [1, 2]] output_shape [%t, 2, 32] : !x into tensor<?x2x32xf16>
  %like_heads = tensor.empty(%t) : !heads
  %v = linalg.transpose ins(%split : tensor<?x2x32xf16>) outs(%like_heads : !heads) permutation = [1, 0, 2]

  %low = tensor.extract_slice %v[0, 0, 0] [2, %t, 16] [1, 1, 1] : !heads to !half
  %high = tensor.extract_slice %v[0, 0, 16] [2, %t, 16] [1, 1, 1] : !heads to !half
  %like_half = tensor.empty(%t) : !half
  %negative = linalg.negf ins(%high : !half) outs(%like_half : !half) -> !half
  %rotated = tensor.concat dim(2) %negative, %low : (!half, !half) -> !heads
  %q = linalg.generic {indexing_maps = [#hij, #hij, #per_token, #per_token, #hij], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v, %rotated, %cos, %sin : !heads, !heads, tensor<?x32xf16>, tensor<?x32xf16>) outs(%like_heads : !heads) {
  ^bb0(%a: f16, %b: f16, %c: f16, %s: f16, %unused: f16):
    %first = arith.mulf %a, %c : f16
    %second = arith.mulf %s, %b : f16
    %y = arith.addf %first, %second : f16
    linalg.yield %y : f16
  } -> !heads

  %like_keys = tensor.empty(%t) : tensor<2x32x?xf16>
  %keys = linalg.transpose ins(%q : !heads) outs(%like_keys : tensor<2x32x?xf16>) permutation = [0, 2, 1]
  %wide_scores = tensor.empty(%t, %t) : tensor<2x?x?xf32>
  %no_scores = linalg.fill ins(%zero : f32) outs(%wide_scores : tensor<2x?x?xf32>) -> tensor<2x?x?xf32>
  %products = linalg.batch_matmul ins(%q, %keys : !heads, tensor<2x32x?xf16>) outs(%no_scores : tensor<2x?x?xf32>) -> tensor<2x?x?xf32>
  %like_scores = tensor.empty(%t, %t) : !scores
  %scores = linalg.generic {indexing_maps = [#hij, #per_token, #hij], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%products, %mask : tensor<2x?x?xf32>, tensor<?x?xf16>) outs(%like_scores : !scores) {
  ^bb0(%a: f32, %m: f16, %unused: f16):
    %scale = arith.constant 0.25 : f16
    %narrow = arith.truncf %a : f32 to f16
    %scaled = arith.mulf %narrow, %scale : f16
    %y = arith.addf %scaled, %m : f16
    linalg.yield %y : f16
  } -> !scores
  %weights = linalg.softmax dimension(2) ins(%scores : !scores) outs(%like_scores : !scores) -> !scores
  %wide_heads = tensor.empty(%t) : tensor<2x?x32xf32>
  %no_heads = linalg.fill ins(%zero : f32) outs(%wide_heads : tensor<2x?x32xf32>) -> tensor<2x?x32xf32>
  %wide_o = linalg.batch_matmul ins(%weights, %v : !scores, !heads) outs(%no_heads : tensor<2x?x32xf32>) -> tensor<2x?x32xf32>
  %o = linalg.copy ins(%wide_o : tensor<2x?x32xf32>) outs(%like_heads : !heads) -> !heads

  %like_split = tensor.empty(%t) : tensor<?x2x32xf16>
  %back = linalg.transpose ins(%o : !heads) outs(%like_split : tensor<?x2x32xf16>) permutation = [1, 0, 2]
  %joined = tensor.collapse_shape %back [[0], [1, 2]] : tensor<?x2x32xf16> into !x
  %wide_y = linalg.matmul ins(%joined, %wo : !x, !w) outs(%no_x : tensor<?x64xf32>) -> tensor<?x64xf32>
  %y = linalg.copy ins(%wide_y : tensor<?x64xf32>) outs(%like_x : !x) -> !x
  %sum = linalg.add ins(%x, %y : !x, !x) outs(%like_x : !x) -> !x
  return %sum : !x
}

// EXTRACT: kernel: scaled_matmul, m: 5, n: 64, k: 64, {{.*}}weights: int8
// CHECK: quantized agrees
func.func @quantized(%a: tensor<5x64xf16>, %codes: tensor<64x64xi8>, %scales: tensor<64xf16>) -> tensor<5x64xf32> {
  %like_w = tensor.empty() : !w
  %b = linalg.generic {indexing_maps = [#ij, #j, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%codes, %scales : tensor<64x64xi8>, tensor<64xf16>) outs(%like_w : !w) {
  ^bb0(%code: i8, %scale: f16, %unused: f16):
    %value = arith.sitofp %code : i8 to f16
    %weight = arith.mulf %value, %scale : f16
    linalg.yield %weight : f16
  } -> !w
  %zero = arith.constant 0.0 : f32
  %like_c = tensor.empty() : tensor<5x64xf32>
  %no_c = linalg.fill ins(%zero : f32) outs(%like_c : tensor<5x64xf32>) -> tensor<5x64xf32>
  %c = linalg.matmul ins(%a, %b : tensor<5x64xf16>, !w) outs(%no_c : tensor<5x64xf32>) -> tensor<5x64xf32>
  return %c : tensor<5x64xf32>
}

// EXTRACT: kernel: conv2d, height: 7, width: 9, channels: 16, filters: 32, window: [3,3], stride: 2, padding: 1
// CHECK: convolution agrees
func.func @convolution(%x: tensor<1x7x9x16xf16>, %w: tensor<3x3x16x32xf16>) -> tensor<1x4x5x32xf32> {
  %nothing = arith.constant 0.0 : f16
  %padded = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %nothing : f16
  } : tensor<1x7x9x16xf16> to tensor<1x9x11x16xf16>
  %zero = arith.constant 0.0 : f32
  %like_y = tensor.empty() : tensor<1x4x5x32xf32>
  %no_y = linalg.fill ins(%zero : f32) outs(%like_y : tensor<1x4x5x32xf32>) -> tensor<1x4x5x32xf32>
  %y = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%padded, %w : tensor<1x9x11x16xf16>, tensor<3x3x16x32xf16>) outs(%no_y : tensor<1x4x5x32xf32>) -> tensor<1x4x5x32xf32>
  return %y : tensor<1x4x5x32xf32>
}
