problems:
  - {name: linear, kernel: matmul, m: 1..40, n: 32, k: 64, transpose_b: true}
target: b580
kernels: 2
budget: 2
space: {split_k: 2}
