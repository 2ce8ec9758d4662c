# One linear layer, for any number of tokens up to 512.
problems:
  - {name: linear, kernel: matmul, m: 1..512, n: 64, k: 512, transpose_b: true}
kernels: 3
budget: 6
