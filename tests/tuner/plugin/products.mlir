// The forms that a product takes on tensors. Each is matched, and then run.
// RUN: %opt --pass-pipeline='builtin.module(xetune-apply{db=absent.db})' --verify-diagnostics %s -o /dev/null
// RUN: xetune extract %s > %t.yaml
// RUN: xetune lookup %t.yaml --db %t.none --target b580 --json > %t.jsonl
// RUN: %compare %s --kernels %t.jsonl --pipeline 'xetune-apply{db=absent.db},xetune-lower' | FileCheck %s

// CHECK: filled agrees
func.func @filled(%a: tensor<16x32xf16>, %b: tensor<32x48xf16>) -> tensor<16x48xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<16x48xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<16x48xf32>) -> tensor<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  return %p : tensor<16x48xf32>
}

// The initial tensor keeps its value.
// CHECK: accumulates agrees
func.func @accumulates(
    %a: tensor<16x32xf16>, %b: tensor<32x48xf16>, %c: tensor<16x48xf32>) -> (tensor<16x48xf32>, tensor<16x48xf32>) {
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 accumulate{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%c : tensor<16x48xf32>) -> tensor<16x48xf32>
  return %p, %c : tensor<16x48xf32>, tensor<16x48xf32>
}

// CHECK: transposing_maps agrees
func.func @transposing_maps(%a: tensor<32x16xf16>, %b: tensor<48x32xf16>) -> tensor<16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 transpose_a transpose_b{{$}}}}
  %p = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<32x16xf16>, tensor<48x32xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  return %p : tensor<16x48xf32>
}

// CHECK: transposed_result agrees
func.func @transposed_result(%a: tensor<16x32xf16>, %b: tensor<32x48xf16>) -> tensor<48x16xf32> {
  %zeros = arith.constant dense<0.0> : tensor<48x16xf32>
  // expected-remark-re@below {{for matmul m=48 n=16 k=32 f16 out=f32 transpose_a transpose_b{{$}}}}
  %p = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (n, m)>]
      ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<48x16xf32>) -> tensor<48x16xf32>
  return %p : tensor<48x16xf32>
}

// CHECK: batched agrees
func.func @batched(%a: tensor<3x16x32xbf16>, %b: tensor<3x32x48xbf16>) -> tensor<3x16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<3x16x48xf32>
  // expected-remark-re@below {{for matmul batch=3 m=16 n=48 k=32 bf16 out=f32{{$}}}}
  %p = linalg.batch_matmul ins(%a, %b : tensor<3x16x32xbf16>, tensor<3x32x48xbf16>)
      outs(%zeros : tensor<3x16x48xf32>) -> tensor<3x16x48xf32>
  return %p : tensor<3x16x48xf32>
}

// CHECK: heads agrees
func.func @heads(%a: tensor<2x3x8x32xf16>, %b: tensor<2x3x16x32xf16>) -> tensor<2x3x8x16xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x3x8x16xf32>
  // expected-remark-re@below {{for matmul batch=6 m=8 n=16 k=32 f16 out=f32 transpose_b{{$}}}}
  %p = linalg.contract indexing_maps = [affine_map<(b, h, m, n, k) -> (b, h, m, k)>, affine_map<(b, h, m, n, k) -> (b, h, n, k)>, affine_map<(b, h, m, n, k) -> (b, h, m, n)>]
      ins(%a, %b : tensor<2x3x8x32xf16>, tensor<2x3x16x32xf16>)
      outs(%zeros : tensor<2x3x8x16xf32>) -> tensor<2x3x8x16xf32>
  return %p : tensor<2x3x8x16xf32>
}

// CHECK: integers agrees
func.func @integers(%a: tensor<16x64xi8>, %b: tensor<64x64xi8>) -> tensor<16x64xi32> {
  %zeros = arith.constant dense<0> : tensor<16x64xi32>
  // expected-remark-re@below {{for matmul m=16 n=64 k=64 i8 out=i32{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x64xi8>, tensor<64x64xi8>)
      outs(%zeros : tensor<16x64xi32>) -> tensor<16x64xi32>
  return %p : tensor<16x64xi32>
}

// CHECK: vector agrees
func.func @vector(%a: tensor<32xf16>, %b: tensor<32x48xf16>) -> tensor<48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<48xf32>
  // expected-remark-re@below {{for matmul m=1 n=48 k=32 f16 out=f32{{$}}}}
  %p = linalg.vecmat ins(%a, %b : tensor<32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<48xf32>) -> tensor<48xf32>
  return %p : tensor<48xf32>
}

// CHECK: odd_sizes agrees
func.func @odd_sizes(%a: tensor<5x3xf16>, %b: tensor<3x7xf16>) -> tensor<5x7xf32> {
  %zeros = arith.constant dense<0.0> : tensor<5x7xf32>
  // expected-remark-re@below {{for matmul m=5 n=7 k=3 f16 out=f32{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<5x3xf16>, tensor<3x7xf16>)
      outs(%zeros : tensor<5x7xf32>) -> tensor<5x7xf32>
  return %p : tensor<5x7xf32>
}

// The loops and the operands may come in any order.
// CHECK: generic agrees
func.func @generic(%a: tensor<16x32xf16>, %b: tensor<32x48xf16>) -> tensor<16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32{{$}}}}
  %p = linalg.generic {
      indexing_maps = [affine_map<(k, n, m) -> (k, n)>, affine_map<(k, n, m) -> (m, k)>, affine_map<(k, n, m) -> (m, n)>],
      iterator_types = ["reduction", "parallel", "parallel"]}
      ins(%b, %a : tensor<32x48xf16>, tensor<16x32xf16>) outs(%zeros : tensor<16x48xf32>) {
  ^bb0(%y: f16, %x: f16, %sum: f32):
    %0 = arith.extf %x : f16 to f32
    %1 = arith.extf %y : f16 to f32
    %2 = arith.mulf %0, %1 : f32
    %3 = arith.addf %2, %sum : f32
    linalg.yield %3 : f32
  } -> tensor<16x48xf32>
  return %p : tensor<16x48xf32>
}

// A linear layer on a batch is one taller product.
// CHECK: shared_weights agrees
func.func @shared_weights(%a: tensor<2x16x32xf16>, %w: tensor<48x32xf16>) -> tensor<2x16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x16x48xf32>
  %e = tensor.empty() : tensor<32x48xf16>
  %t = linalg.transpose ins(%w : tensor<48x32xf16>) outs(%e : tensor<32x48xf16>) permutation = [1, 0]
  %e3 = tensor.empty() : tensor<2x32x48xf16>
  %b = linalg.broadcast ins(%t : tensor<32x48xf16>) outs(%e3 : tensor<2x32x48xf16>) dimensions = [0]
  // expected-remark-re@below {{for matmul m=32 n=48 k=32 f16 out=f32 transpose_b{{$}}}}
  %p = linalg.batch_matmul ins(%a, %b : tensor<2x16x32xf16>, tensor<2x32x48xf16>)
      outs(%zeros : tensor<2x16x48xf32>) -> tensor<2x16x48xf32>
  return %p : tensor<2x16x48xf32>
}

// This broadcast cannot be folded, so it stays.
// CHECK: shared_input agrees
func.func @shared_input(%x: tensor<16x32xf16>, %b: tensor<2x32x48xf16>) -> tensor<2x16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x16x48xf32>
  %e = tensor.empty() : tensor<2x16x32xf16>
  %a = linalg.broadcast ins(%x : tensor<16x32xf16>) outs(%e : tensor<2x16x32xf16>) dimensions = [0]
  // expected-remark-re@below {{for matmul batch=2 m=16 n=48 k=32 f16 out=f32{{$}}}}
  %p = linalg.batch_matmul ins(%a, %b : tensor<2x16x32xf16>, tensor<2x32x48xf16>)
      outs(%zeros : tensor<2x16x48xf32>) -> tensor<2x16x48xf32>
  return %p : tensor<2x16x48xf32>
}

// Bufferization must make a dense, aligned copy.
// CHECK: slice agrees
func.func @slice(%x: tensor<20x40xf16>, %b: tensor<32x48xf16>) -> tensor<16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  %a = tensor.extract_slice %x[1, 3] [16, 32] [1, 1] : tensor<20x40xf16> to tensor<16x32xf16>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  return %p : tensor<16x48xf32>
}
// CHECK: 13 launches
