problems:
  # A linear layer with MXFP4 weights, from one decoding step to a prefill.
  - {kernel: scaled_matmul, m: [1, 32, 2048], n: 4096, k: 4096, dtype: bf16}
  # The same with GPTQ's weights, and with 8-bit floats.
  - {kernel: scaled_matmul, m: 2048, n: 4096, k: 4096, weights: int4, group_size: 128, zero_points: true}
  - {kernel: scaled_matmul, m: 2048, n: 4096, k: 4096, weights: f8e4m3, transpose_b: true}
budget: {candidates: 60, seconds: 300}
cache: cold
