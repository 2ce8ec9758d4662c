problems:
  # A linear layer with int8 activations and int4 weights, from one decoding step to a prefill.
  - {kernel: scaled_matmul, m: [1, 2048], n: 4096, k: 4096, dtype: i8, out: f16, transpose_b: true, weights: int4, group_size: 128}
  # The same with int8 weights, which have one scale for each column.
  - {kernel: scaled_matmul, m: 2048, n: 4096, k: 4096, dtype: i8, out: bf16, transpose_b: true, weights: int8}
budget: {candidates: 40, seconds: 300}
cache: cold
