// Upstream's passes may follow the plugin's, before bufferization and after it.
// RUN: xetune extract %s > %t.yaml
// RUN: xetune compile %t.yaml --target b580 --json > %t.jsonl
// DEFINE: %{agrees} = %compare %s --kernels %t.jsonl --pipeline 'xetune-apply{db=%t.none},xetune-lower' --between
// RUN: %{agrees} cse
// RUN: %{agrees} inline cse canonicalize sccp symbol-dce duplicate-function-elimination \
// RUN:   loop-invariant-code-motion control-flow-sink eliminate-empty-tensors optimize-allocation-liveness

// %t feeds two matmuls; between them a host op takes %t as its destination (ordinary destination-passing style).
!h = tensor<32x32xf16>
!f = tensor<32x32xf32>
func.func @f(%x: tensor<32x32xf16>, %w1: tensor<32x32xf16>, %w2: tensor<32x32xf16>)
    -> (tensor<32x32xf32>, tensor<32x32xf32>, tensor<32x32xf16>) {
  %z = arith.constant 0.0 : f32
  %e = tensor.empty() : !f
  %zero = linalg.fill ins(%z : f32) outs(%e : !f) -> !f
  %eh = tensor.empty() : !h
  %t = linalg.negf ins(%x : !h) outs(%eh : !h) -> !h
  %a = linalg.matmul ins(%t, %w1 : !h, !h) outs(%zero : !f) -> !f
  %u = linalg.abs ins(%t : !h) outs(%t : !h) -> !h
  %b = linalg.matmul ins(%t, %w2 : !h, !h) outs(%zero : !f) -> !f
  return %a, %b, %u : !f, !f, !h
}
