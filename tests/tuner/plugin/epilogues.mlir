// The consumers that a kernel absorbs, and those that it must not. Each case is
// matched, and then run.
// RUN: %opt --pass-pipeline='builtin.module(xetune-apply{db=absent.db})' --verify-diagnostics %s -o /dev/null
// RUN: xetune extract %s > %t.yaml
// RUN: xetune lookup %t.yaml --db %t.none --target b580 --json > %t.jsonl
// RUN: %compare %s --kernels %t.jsonl --pipeline 'xetune-apply{db=absent.db},xetune-lower' | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>
#unary = {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
#biased = {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}

// CHECK: named_ops agrees
func.func @named_ops(
    %a: tensor<16x32xf16>, %b: tensor<32x48xf16>, %bias: tensor<48xf32>, %d: tensor<16x48xf32>) -> tensor<16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 bias+relu+add{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %rows = linalg.broadcast ins(%bias : tensor<48xf32>) outs(%zeros : tensor<16x48xf32>) dimensions = [0]
  %0 = linalg.add ins(%rows, %p : tensor<16x48xf32>, tensor<16x48xf32>) outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %1 = linalg.max ins(%0, %zeros : tensor<16x48xf32>, tensor<16x48xf32>) outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %2 = linalg.add ins(%1, %d : tensor<16x48xf32>, tensor<16x48xf32>) outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  return %2 : tensor<16x48xf32>
}

// CHECK: bias_and_gelu_in_one agrees
func.func @bias_and_gelu_in_one(
    %a: tensor<16x32xf16>, %b: tensor<32x48xf16>, %bias: tensor<48xf32>) -> tensor<16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  %half = arith.constant 0.5 : f32
  %one = arith.constant 1.0 : f32
  %root = arith.constant 1.41421354 : f32
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 bias+gelu{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %y = linalg.generic #biased ins(%p, %bias : tensor<16x48xf32>, tensor<48xf32>) outs(%zeros : tensor<16x48xf32>) {
  ^bb0(%in: f32, %add: f32, %out: f32):
    %x = arith.addf %in, %add : f32
    %0 = arith.divf %x, %root : f32
    %1 = math.erf %0 : f32
    %2 = arith.addf %1, %one : f32
    %3 = arith.mulf %2, %half : f32
    %4 = arith.mulf %x, %3 : f32
    linalg.yield %4 : f32
  } -> tensor<16x48xf32>
  return %y : tensor<16x48xf32>
}

// CHECK: silu_in_two agrees
func.func @silu_in_two(%a: tensor<16x32xf16>, %b: tensor<32x48xf16>) -> tensor<16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  %one = arith.constant 1.0 : f32
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 silu{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %s = linalg.generic #unary ins(%p : tensor<16x48xf32>) outs(%zeros : tensor<16x48xf32>) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.negf %x : f32
    %1 = math.exp %0 : f32
    %2 = arith.addf %1, %one : f32
    %3 = arith.divf %one, %2 : f32
    linalg.yield %3 : f32
  } -> tensor<16x48xf32>
  %y = linalg.mul ins(%s, %p : tensor<16x48xf32>, tensor<16x48xf32>) outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  return %y : tensor<16x48xf32>
}

// CHECK: sigmoid_alone agrees
func.func @sigmoid_alone(%a: tensor<16x32xf16>, %b: tensor<32x48xf16>) -> tensor<16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  %one = arith.constant 1.0 : f32
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %s = linalg.generic #unary ins(%p : tensor<16x48xf32>) outs(%zeros : tensor<16x48xf32>) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.negf %x : f32
    %1 = math.exp %0 : f32
    %2 = arith.addf %1, %one : f32
    %3 = arith.divf %one, %2 : f32
    linalg.yield %3 : f32
  } -> tensor<16x48xf32>
  return %s : tensor<16x48xf32>
}

// CHECK: starts_from_bias agrees
func.func @starts_from_bias(
    %a: tensor<16x32xf16>, %b: tensor<32x48xf16>, %bias: tensor<48xf32>) -> tensor<16x48xf32> {
  %e = tensor.empty() : tensor<16x48xf32>
  %rows = linalg.broadcast ins(%bias : tensor<48xf32>) outs(%e : tensor<16x48xf32>) dimensions = [0]
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 bias{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%rows : tensor<16x48xf32>) -> tensor<16x48xf32>
  return %p : tensor<16x48xf32>
}

// CHECK: reshaped agrees
func.func @reshaped(
    %a: tensor<16x32xf16>, %b: tensor<32x48xf16>, %c: tensor<16x48xf32>, %d: tensor<2x8x48xf32>) -> tensor<2x8x48xf32> {
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 accumulate add{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%c : tensor<16x48xf32>) -> tensor<16x48xf32>
  %x = tensor.expand_shape %p [[0, 1], [2]] output_shape [2, 8, 48] : tensor<16x48xf32> into tensor<2x8x48xf32>
  %y = linalg.add ins(%x, %d : tensor<2x8x48xf32>, tensor<2x8x48xf32>) outs(%d : tensor<2x8x48xf32>) -> tensor<2x8x48xf32>
  return %y : tensor<2x8x48xf32>
}

// Only one of them can take the sum.
// CHECK: two_products agrees
func.func @two_products(
    %a: tensor<16x32xf16>, %b: tensor<32x48xf16>, %a2: tensor<16x32xf16>) -> tensor<16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 add{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 relu{{$}}}}
  %q = linalg.matmul ins(%a2, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %0 = linalg.max ins(%q, %zeros : tensor<16x48xf32>, tensor<16x48xf32>) outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %1 = linalg.add ins(%p, %0 : tensor<16x48xf32>, tensor<16x48xf32>) outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  return %1 : tensor<16x48xf32>
}

// CHECK: product_is_used agrees
func.func @product_is_used(
    %a: tensor<16x32xf16>, %b: tensor<32x48xf16>) -> (tensor<16x48xf32>, tensor<16x48xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  // expected-remark@below {{for elementwise op=relu}}
  %y = linalg.max ins(%p, %zeros : tensor<16x48xf32>, tensor<16x48xf32>) outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  return %p, %y : tensor<16x48xf32>, tensor<16x48xf32>
}

// This is no bias. A kernel of its own reads the column, so the host need not broadcast it.
// CHECK: bias_by_column agrees
func.func @bias_by_column(
    %a: tensor<32x32xf16>, %b: tensor<32x32xf16>, %bias: tensor<32xf32>) -> tensor<32x32xf32> {
  %zeros = arith.constant dense<0.0> : tensor<32x32xf32>
  // expected-remark-re@below {{for matmul m=32 n=32 k=32 f16 out=f32{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<32x32xf16>, tensor<32x32xf16>)
      outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
  %columns = linalg.broadcast ins(%bias : tensor<32xf32>) outs(%zeros : tensor<32x32xf32>) dimensions = [1]
  // expected-remark@below {{for elementwise op=add shape=32x32 f32 broadcast=1}}
  %y = linalg.add ins(%p, %columns : tensor<32x32xf32>, tensor<32x32xf32>) outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %y : tensor<32x32xf32>
}

// CHECK: reads_transposed agrees
func.func @reads_transposed(%a: tensor<32x32xf16>, %b: tensor<32x32xf16>) -> tensor<32x32xf32> {
  %zeros = arith.constant dense<0.0> : tensor<32x32xf32>
  %zero = arith.constant 0.0 : f32
  // expected-remark-re@below {{for matmul m=32 n=32 k=32 f16 out=f32{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<32x32xf16>, tensor<32x32xf16>)
      outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j, i)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%p : tensor<32x32xf32>) outs(%zeros : tensor<32x32xf32>) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.maximumf %x, %zero : f32
    linalg.yield %0 : f32
  } -> tensor<32x32xf32>
  return %y : tensor<32x32xf32>
}

// CHECK: second_bias agrees
func.func @second_bias(
    %a: tensor<16x32xf16>, %b: tensor<32x48xf16>, %u: tensor<48xf32>, %v: tensor<48xf32>) -> tensor<16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 bias{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %y = linalg.generic #biased ins(%p, %u : tensor<16x48xf32>, tensor<48xf32>) outs(%zeros : tensor<16x48xf32>) {
  ^bb0(%x: f32, %add: f32, %out: f32):
    %0 = arith.addf %x, %add : f32
    linalg.yield %0 : f32
  } -> tensor<16x48xf32>
    // expected-remark@below {{for elementwise op=add shape=16x48 f32 broadcast=0}}
  %z = linalg.generic #biased ins(%y, %v : tensor<16x48xf32>, tensor<48xf32>) outs(%zeros : tensor<16x48xf32>) {
  ^bb0(%x: f32, %add: f32, %out: f32):
    %0 = arith.addf %x, %add : f32
    linalg.yield %0 : f32
  } -> tensor<16x48xf32>
  return %z : tensor<16x48xf32>
}

// A kernel's bias has the type of its result, so the rounding stays outside.
// CHECK: wider_bias agrees
func.func @wider_bias(
    %a: tensor<16x32xf16>, %b: tensor<32x48xf16>, %bias: tensor<48xf32>) -> tensor<16x48xf16> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  %e = tensor.empty() : tensor<16x48xf16>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 bias{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %y = linalg.generic #biased ins(%p, %bias : tensor<16x48xf32>, tensor<48xf32>) outs(%zeros : tensor<16x48xf32>) {
  ^bb0(%x: f32, %add: f32, %out: f32):
    %0 = arith.addf %x, %add : f32
    linalg.yield %0 : f32
  } -> tensor<16x48xf32>
  %z = linalg.generic #unary ins(%y : tensor<16x48xf32>) outs(%e : tensor<16x48xf16>) {
  ^bb0(%x: f32, %out: f16):
    %0 = arith.truncf %x : f32 to f16
    linalg.yield %0 : f16
  } -> tensor<16x48xf16>
  return %z : tensor<16x48xf16>
}

// CHECK: rounds_on_purpose agrees
func.func @rounds_on_purpose(%a: tensor<16x32xf16>, %b: tensor<32x48xf16>) -> tensor<16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %y = linalg.generic #unary ins(%p : tensor<16x48xf32>) outs(%zeros : tensor<16x48xf32>) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.truncf %x : f32 to bf16
    %1 = arith.extf %0 : bf16 to f32
    linalg.yield %1 : f32
  } -> tensor<16x48xf32>
  return %y : tensor<16x48xf32>
}

// CHECK: clamps_elsewhere agrees
func.func @clamps_elsewhere(%a: tensor<16x32xf16>, %b: tensor<32x48xf16>) -> tensor<16x48xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x48xf32>
  %half = arith.constant 0.5 : f32
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32{{$}}}}
  %p = linalg.matmul ins(%a, %b : tensor<16x32xf16>, tensor<32x48xf16>)
      outs(%zeros : tensor<16x48xf32>) -> tensor<16x48xf32>
  %y = linalg.generic #unary ins(%p : tensor<16x48xf32>) outs(%zeros : tensor<16x48xf32>) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.maximumf %x, %half : f32
    linalg.yield %0 : f32
  } -> tensor<16x48xf32>
  return %y : tensor<16x48xf32>
}
// CHECK: 18 launches
