problems:
  # The queries and the keys of Llama-3.1-8B.
  - {kernel: rope, tokens: 1..8192, heads: [32, 8], head_dim: 128, dtype: bf16}
budget: {candidates: 30, seconds: 120}
