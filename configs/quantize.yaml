problems:
  # The inputs of Llama-3.1-8B's linear layers.
  - {kernel: quantize, shape: [1..8192, 4096], dtype: bf16}
  - {kernel: quantize, shape: [1..8192, 14336], dtype: bf16}
budget: {candidates: 30, seconds: 120}
