problems:
  # Llama-3.1-8B's first norm, and those that also add the residual.
  - {kernel: rmsnorm, shape: [1..8192, 4096], dtype: bf16}
  - {kernel: rmsnorm, shape: [1..8192, 4096], dtype: bf16, residual: true}
budget: {candidates: 30, seconds: 120}
