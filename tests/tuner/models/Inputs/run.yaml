problems:
  - {name: linear, kernel: matmul, m: 1..64, n: 64, k: 256, weight: 3}
  - {name: "<b>|norm*", kernel: rmsnorm, shape: [1..64, 256]}
target: b580
kernels: 2
