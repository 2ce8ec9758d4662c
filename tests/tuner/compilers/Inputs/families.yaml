problems:
  - &gemm {kernel: matmul, m: 32, n: 64, k: 64}
  - {<<: *gemm, transpose_a: true, transpose_b: true}
  - {<<: *gemm, epilogue: [bias, add, relu], accumulate: true}
  - {<<: *gemm, epilogue: [gelu, silu], dtype: bf16, out: bf16}
  - {<<: *gemm, dtype: i8}
  - {<<: *gemm, m: 1}
  - {kernel: matmul, m: 9, n: 31, k: 17}
  - {kernel: elementwise, op: add, shape: [32, 64]}
  - {kernel: elementwise, op: relu, shape: [4, 16, 64], space: {chunk: 0, wg_0: 2, sg_0: 1, sg_1: 16, inst_1: 8}}
  - {kernel: elementwise, op: mul, shape: [16, 64], space: {chunk: 0, inst_0: 1}}
  - {kernel: softmax, shape: [5, 100], space: {inst_1: 16, sg_1: 16, wg_1: 64}}
  - {kernel: layernorm, shape: [5, 100], dtype: f32, space: {inst_1: 16, sg_1: 32, wg_1: 128}}
  - {kernel: softmax, shape: [4, 256], space: {inst_1: 64}}
  - {kernel: attention, seq: 40, head_dim: 32, causal: true}
target: b580
device: model
budget: 1
