problems:
  # An encoder, and a decoder's prefill.
  - {kernel: attention, batch: 8, heads: 12, seq: 384, head_dim: 64, dtype: f16}
  - {kernel: attention, heads: 32, seq: [1024, 4096], head_dim: 128, dtype: bf16, causal: true}
budget: {candidates: 40, seconds: 300}
