# The GEMMs of Llama-3-8B on a prompt of 2048 tokens: 32 layers, a hidden size of
# 4096, 32 query heads and 8 key-value heads of 128, and an MLP of 14336. Weights
# lie as PyTorch stores them. `weight` is the number of calls for one prompt.
problems:
  # Q, then K and V, then the output projection with its residual.
  - &linear {kernel: matmul, m: 2048, n: 4096, k: 4096, dtype: bf16, out: bf16, transpose_b: true, weight: 32}
  - {<<: *linear, n: 1024, weight: 64}
  - {<<: *linear, epilogue: [add]}
  # Attention that is not fused: Q times K, then the scores times V.
  - {<<: *linear, batch: 32, n: 2048, k: 128}
  - {<<: *linear, batch: 32, n: 128, k: 2048, transpose_b: false}
  # The MLP's gate, up and down projections.
  - {<<: *linear, n: 14336, epilogue: [silu]}
  - {<<: *linear, n: 14336}
  - {<<: *linear, k: 14336, epilogue: [add]}
  # The logits, for the last token only.
  - {<<: *linear, m: 1, n: 128256, out: f32, weight: 1}
budget: {candidates: 60, seconds: 300}
