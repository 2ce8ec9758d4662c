// The elementwise ops that no matmul absorbs. Each case is matched, and then run.
// RUN: %opt --pass-pipeline='builtin.module(xetune-apply{db=absent.db})' --verify-diagnostics %s -o /dev/null
// RUN: xetune extract %s > %t.yaml
// RUN: xetune lookup %t.yaml --db %t.none --target b580 --json > %t.jsonl
// RUN: %compare %s --kernels %t.jsonl --pipeline 'xetune-apply{db=absent.db},xetune-lower' | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#turned = affine_map<(i, j) -> (j, i)>
#unary = {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
!m = tensor<12x32xf32>

// CHECK: add_then_square agrees
func.func @add_then_square(%x: tensor<2x3x5xf16>, %z: tensor<2x3x5xf16>) -> tensor<2x3x5xf16> {
  %e = tensor.empty() : tensor<2x3x5xf16>
  // expected-remark@below {{for elementwise op=add shape=2x3x5 f16}}
  %0 = linalg.add ins(%x, %z : tensor<2x3x5xf16>, tensor<2x3x5xf16>) outs(%e : tensor<2x3x5xf16>) -> tensor<2x3x5xf16>
  // expected-remark@below {{for elementwise op=mul shape=2x3x5 f16}}
  %1 = linalg.mul ins(%0, %0 : tensor<2x3x5xf16>, tensor<2x3x5xf16>) outs(%e : tensor<2x3x5xf16>) -> tensor<2x3x5xf16>
  return %1 : tensor<2x3x5xf16>
}

// The other user of %x comes in between, and is no part of the gelu.
// CHECK: gelu_in_pieces agrees
func.func @gelu_in_pieces(%x: tensor<12x32xf32>) -> (tensor<12x32xf32>, tensor<12x32xf32>) {
  %half = arith.constant dense<0.5> : !m
  %one = arith.constant dense<1.0> : !m
  %root = arith.constant dense<1.41421356> : !m
  %zero = arith.constant dense<0.0> : !m
  %e = tensor.empty() : !m
  %0 = linalg.mul ins(%x, %half : !m, !m) outs(%e : !m) -> !m
  // expected-remark@below {{op=relu}}
  %relu = linalg.max ins(%x, %zero : !m, !m) outs(%e : !m) -> !m
  %1 = linalg.div ins(%x, %root : !m, !m) outs(%e : !m) -> !m
  %2 = linalg.erf ins(%1 : !m) outs(%e : !m) -> !m
  %3 = linalg.add ins(%2, %one : !m, !m) outs(%e : !m) -> !m
  // expected-remark@below {{op=gelu}}
  %4 = linalg.mul ins(%0, %3 : !m, !m) outs(%e : !m) -> !m
  return %4, %relu : !m, !m
}

// CHECK: silu_in_place agrees
func.func @silu_in_place(%x: memref<7x40xf16>) {
  // expected-remark@below {{op=silu shape=7x40 f16}}
  linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%x : memref<7x40xf16>) {
  ^bb0(%in: f16):
    %one = arith.constant 1.0 : f32
    %wide = arith.extf %in : f16 to f32
    %0 = arith.negf %wide : f32
    %1 = math.exp %0 : f32
    %2 = arith.addf %1, %one : f32
    %3 = arith.divf %wide, %2 : f32
    %4 = arith.truncf %3 : f32 to f16
    linalg.yield %4 : f16
  }
  return
}

// CHECK: no_function_of_ours agrees
func.func @no_function_of_ours(%x: tensor<8x8xf32>, %n: tensor<8xi32>) -> (tensor<8x8xf32>, tensor<8xi32>) {
  %sum = linalg.generic {indexing_maps = [#all, #turned, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %x : tensor<8x8xf32>, tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %0 = arith.addf %a, %b : f32
    linalg.yield %0 : f32
  } -> tensor<8x8xf32>
  %rounded = linalg.generic #unary ins(%sum : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%a: f32, %out: f32):
    %0 = arith.truncf %a : f32 to f16
    %1 = arith.mulf %0, %0 : f16
    %2 = arith.extf %1 : f16 to f32
    linalg.yield %2 : f32
  } -> tensor<8x8xf32>
  %zero = arith.constant dense<0> : tensor<8xi32>
  // expected-remark@below {{left alone: 'dtype' cannot be i32}}
  %relu = linalg.max ins(%n, %zero : tensor<8xi32>, tensor<8xi32>) outs(%n : tensor<8xi32>) -> tensor<8xi32>
  return %rounded, %relu : tensor<8x8xf32>, tensor<8xi32>
}

// CHECK: 5 launches
