// An MLP for any number of rows, the whole way.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %exits 1 xetune extract %s 2>&1 | grep 'give their range, as in --dynamic'
// RUN: %exits 2 xetune extract %s --dynamic 7 2>&1 | grep 'a range of several sizes'
// RUN: xetune extract %s --dynamic 1..200 | tee run.yaml | FileCheck %s --check-prefix=EXTRACT
// RUN: %opt --pass-pipeline='builtin.module(xetune-apply)' %s 2>&1 | grep 'no range of them was tuned'
// RUN: xetune tune run.yaml --device model --target b580 --budget 3 --kernels 3 --json | %together 'all(.verified) and any(.dispatch | length > 1)'
// RUN: xetune db list --json > trials.jsonl
// RUN: env XETUNE_TEST_DISCRETE=1 %compare %s --kernels trials.jsonl --sizes 1 37 200 \
// RUN:   --pipeline 'xetune-apply{strict=true},xetune-lower' | FileCheck %s
// RUN: %opt --pass-pipeline='builtin.module(xetune-apply,xetune-lower{strict=true})' %s -o /dev/null
// RUN: not %compare %s --kernels trials.jsonl --sizes 201 --pipeline xetune-apply,xetune-lower

// A narrower range takes its part of the table.
// RUN: %opt --pass-pipeline='builtin.module(xetune-apply{dynamic=2..20})' %s 2>&1 | grep 'nearest config (adapted from matmul m=1..200'

// EXTRACT:      problems:
// EXTRACT-NEXT: {kernel: matmul, m: 1..200, n: 64, k: 32, dtype: f16, out: f32, epilogue: [bias, relu], weight: 1}
// EXTRACT-NEXT: {kernel: softmax, shape: [1..200, 64], dtype: f32, weight: 1}
// EXTRACT-NEXT: {kernel: matmul, m: 1..200, n: 32, k: 32, dtype: f16, out: f32, accumulate: true, weight: 1}
// CHECK: mlp agrees

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>

func.func @mlp(%x: tensor<?x32xf16>, %w: tensor<32x64xf16>, %bias: tensor<64xf32>,
               %v: tensor<32x32xf16>, %skip: tensor<?x32xf32>)
    -> (tensor<?x64xf32>, tensor<?x32xf32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x32xf16>
  %empty = tensor.empty(%rows) : tensor<?x64xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x64xf32>) -> tensor<?x64xf32>
  %product = linalg.matmul ins(%x, %w : tensor<?x32xf16>, tensor<32x64xf16>)
      outs(%zeros : tensor<?x64xf32>) -> tensor<?x64xf32>
  %again = tensor.dim %product, %c0 : tensor<?x64xf32>
  %place = tensor.empty(%again) : tensor<?x64xf32>
  %hidden = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<?x64xf32>, tensor<64xf32>) outs(%place : tensor<?x64xf32>) {
  ^bb0(%p: f32, %b: f32, %out: f32):
    %sum = arith.addf %p, %b : f32
    %relu = arith.maximumf %sum, %zero : f32
    linalg.yield %relu : f32
  } -> tensor<?x64xf32>
  %scores = linalg.softmax dimension(1) ins(%hidden : tensor<?x64xf32>)
      outs(%empty : tensor<?x64xf32>) -> tensor<?x64xf32>
  %y = linalg.matmul ins(%x, %v : tensor<?x32xf16>, tensor<32x32xf16>)
      outs(%skip : tensor<?x32xf32>) -> tensor<?x32xf32>
  return %scores, %y : tensor<?x64xf32>, tensor<?x32xf32>
}
