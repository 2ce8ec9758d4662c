// Upstream cannot lower tensor.gather, so it is compared with slices of its rows.
// RUN: xetune extract %s | tee %t.yaml | grep 'kernel: gather, rows: 9, cols: 12, count: 2'
// RUN: xetune lookup %t.yaml --db %t.none --target b580 --json > %t.jsonl
// RUN: %compare %s --plain %S/Inputs/slices.mlir --kernels %t.jsonl \
// RUN:   --pipeline 'xetune-apply{db=absent.db},xetune-lower' | FileCheck %s

// CHECK: rows agrees
// CHECK: 1 launches
func.func @rows(%table: tensor<9x3x4xf32>) -> tensor<2x3x4xf32> {
  %at = arith.constant dense<[[8], [2]]> : tensor<2x1xindex>
  %0 = tensor.gather %table[%at] gather_dims([0]) : (tensor<9x3x4xf32>, tensor<2x1xindex>) -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}
