problems:
  # Llama-3.1-8B's keys or values, from its fused projection into a cache that has them side by side.
  - {kernel: scatter, rows: 65536, heads: 8, cols: 128, count: 1..8192, dtype: bf16, strides: {X: [6144, 128, 1], Y: [2048, 256, 1]}}
budget: {candidates: 30, seconds: 120}
