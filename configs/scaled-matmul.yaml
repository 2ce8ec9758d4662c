problems:
  # A linear layer with MXFP4 weights, from one decoding step to a prefill.
  - {kernel: scaled_matmul, m: [1, 32, 2048], n: 4096, k: 4096, dtype: bf16}
budget: {candidates: 60, seconds: 300}
cache: cold
