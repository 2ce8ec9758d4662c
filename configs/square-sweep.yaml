# Square f16 GEMMs, from those that launching dominates to those at the peak rate.
problems:
  - {kernel: matmul, m: 128, n: 128, k: 128, dtype: f16}
  - {kernel: matmul, m: 256, n: 256, k: 256, dtype: f16}
  - {kernel: matmul, m: 512, n: 512, k: 512, dtype: f16}
  - {kernel: matmul, m: 1024, n: 1024, k: 1024, dtype: f16}
  - {kernel: matmul, m: 2048, n: 2048, k: 2048, dtype: f16}
  - {kernel: matmul, m: 3072, n: 3072, k: 3072, dtype: f16}
  - {kernel: matmul, m: 4096, n: 4096, k: 4096, dtype: f16}
  - {kernel: matmul, m: 6144, n: 6144, k: 6144, dtype: f16}
  - {kernel: matmul, m: 8192, n: 8192, k: 8192, dtype: f16}
budget: {candidates: 60, seconds: 300}
