# The pool from which bench-nearest draws its tuned sets.
problems:
  - {kernel: matmul, m: [1, 32, 256, 2048], n: [512, 4096], k: [1024, 4096], dtype: bf16}
  - {kernel: matmul, m: [8, 128, 1024], n: [2048, 14336], k: 4096, transpose_b: true}
  - {kernel: attention, batch: 1, heads: 8, seq: [256, 1024], head_dim: 64}
  - {kernel: softmax, shape: [64, 4096]}
  - {kernel: softmax, shape: [2048, 512]}
  - {kernel: elementwise, op: add, shape: [16, 8192]}
  - {kernel: elementwise, op: add, shape: [2048, 2048]}
target: b580
device: model
budget: 20
