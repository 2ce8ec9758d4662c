// The ops that are a kernel by themselves. Each case is matched, and then run.
// RUN: %opt --pass-pipeline='builtin.module(xetune-apply{db=absent.db})' --verify-diagnostics %s -o /dev/null
// RUN: xetune extract %s > %t.yaml
// RUN: xetune lookup %t.yaml --db %t.none --target b580 --json > %t.jsonl
// RUN: %compare %s --kernels %t.jsonl --pipeline 'xetune-apply{db=absent.db},xetune-lower' | FileCheck %s
// RUN: env XETUNE_TEST_DISCRETE=1 %compare %s --kernels %t.jsonl \
// RUN:   --pipeline 'xetune-apply{db=absent.db},xetune-lower{copy=true}' | FileCheck %s

// CHECK: embedding agrees
func.func @embedding(%table: tensor<9x24xf16>) -> tensor<2x3x24xf16> {
  %tokens = arith.constant dense<[[8, 0, 3], [3, 1, 7]]> : tensor<2x3xi64>
  %e = tensor.empty() : tensor<2x3x24xf16>
  // expected-remark@below {{for gather rows=9 cols=24 count=6 f16}}
  %0 = linalg.generic {
      indexing_maps = [affine_map<(b, s, d) -> (b, s)>, affine_map<(b, s, d) -> (b, s, d)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%tokens : tensor<2x3xi64>) outs(%e : tensor<2x3x24xf16>) {
  ^bb0(%token: i64, %out: f16):
    %row = arith.index_cast %token : i64 to index
    %column = linalg.index 2 : index
    %value = tensor.extract %table[%row, %column] : tensor<9x24xf16>
    linalg.yield %value : f16
  } -> tensor<2x3x24xf16>
  return %0 : tensor<2x3x24xf16>
}

// CHECK: concat agrees
func.func @concat(%a: tensor<3x5xi32>, %b: tensor<3x18xi32>) -> tensor<3x28xi32> {
  // expected-remark@below {{for concat inputs=3x5+3x18+3x5 axis=1 i32}}
  %0 = tensor.concat dim(1) %a, %b, %a : (tensor<3x5xi32>, tensor<3x18xi32>, tensor<3x5xi32>) -> tensor<3x28xi32>
  return %0 : tensor<3x28xi32>
}

// CHECK: pack agrees
func.func @pack(%x: tensor<10x3x7xf32>) -> tensor<3x4x3x2x4xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<3x4x3x2x4xf32>
  // expected-remark@below {{for pack shape=10x3x7 inner_dims_pos=2,0 inner_tiles=2x4 outer_dims_perm=1,2,0 f32}}
  %0 = linalg.pack %x padding_value(%zero : f32) outer_dims_perm = [1, 2, 0] inner_dims_pos = [2, 0] inner_tiles = [2, 4]
      into %e : tensor<10x3x7xf32> -> tensor<3x4x3x2x4xf32>
  return %0 : tensor<3x4x3x2x4xf32>
}

// CHECK: unpack agrees
func.func @unpack(%x: tensor<2x3x8x32xf16>) -> tensor<20x40xf16> {
  %e = tensor.empty() : tensor<20x40xf16>
  // expected-remark@below {{for unpack shape=20x40 inner_dims_pos=0,1 inner_tiles=8x32 outer_dims_perm=1,0 f16}}
  %0 = linalg.unpack %x outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [8, 32]
      into %e : tensor<2x3x8x32xf16> -> tensor<20x40xf16>
  return %0 : tensor<20x40xf16>
}

// CHECK: softmax agrees
func.func @softmax(%x: tensor<2x5x37xf32>) -> tensor<2x5x37xf32> {
  %e = tensor.empty() : tensor<2x5x37xf32>
  // expected-remark@below {{for softmax shape=2x5x37 f32}}
  %0 = linalg.softmax dimension(2) ins(%x : tensor<2x5x37xf32>) outs(%e : tensor<2x5x37xf32>) -> tensor<2x5x37xf32>
  return %0 : tensor<2x5x37xf32>
}

// CHECK: 5 launches
