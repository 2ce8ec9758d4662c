problems:
  # The experts of Mixtral-8x7B, where each token goes to two of eight.
  - {kernel: grouped_matmul, groups: 8, m: 2..4096, n: 14336, k: 4096, dtype: bf16, out: bf16, transpose_b: true}
  # Smaller experts with MXFP4 weights, in a decoding step and in a prefill.
  - {kernel: grouped_matmul, groups: 32, m: [32, 8192], n: 2880, k: 2880, dtype: bf16, out: bf16, weights: mxfp4}
budget: {candidates: 40, seconds: 300}
