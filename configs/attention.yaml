problems:
  # An encoder, and a decoder's prefill.
  - {kernel: attention, batch: 8, heads: 12, seq: 384, head_dim: 64, dtype: f16}
  - {kernel: attention, heads: 32, seq: [1024, 4096], head_dim: 128, dtype: bf16, causal: true}
  # A decoding step of 16 sequences, with grouped queries and a paged cache.
  - {kernel: attention, batch: 16, heads: 32, kv_heads: 8, seq: 1, kv_seq: 1..8192, head_dim: 128, dtype: bf16, page_size: 64, layout: bshd}
budget: {candidates: 40, seconds: 300}
