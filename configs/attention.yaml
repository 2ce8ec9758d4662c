problems:
  # An encoder, and a decoder's prefill.
  - {kernel: attention, batch: 8, heads: 12, seq: 384, head_dim: 64, dtype: f16}
  - {kernel: attention, heads: 32, seq: [1024, 4096], head_dim: 128, dtype: bf16, causal: true}
  # A decoding step of 16 sequences, with grouped queries and a paged cache.
  - {kernel: attention, batch: 16, heads: 32, kv_heads: 8, seq: 1, kv_seq: 1..8192, head_dim: 128, dtype: bf16, page_size: 64, layout: bshd}
  # A server's prefill of up to 16 prompts. Q is a slice of a fused projection, and the 8-bit cache has K and V side by side.
  - {kernel: attention, ragged: true, batch: 1..16, seq: 1..8192, kv_seq: 8192, heads: 32, kv_heads: 8, head_dim: 128, dtype: bf16, causal: true,
     kv_dtype: f8e4m3, page_size: 64, pages: 2048, strides: {Q: [6144, 128, 1], K: [131072, 16384, 256, 1], V: [131072, 16384, 256, 1]}}
budget: {candidates: 40, seconds: 300}
