# Three small GEMMs, tuned on the best device present.
problems:
  - {kernel: matmul, m: 256, n: 256, k: 256, dtype: f16}
  - {kernel: matmul, m: 512, n: 512, k: 512, dtype: f16}
  - {kernel: matmul, m: 300, n: 200, k: 328, dtype: f16}  # No tile divides this one.
budget: {candidates: 20}
db: xetune.db
