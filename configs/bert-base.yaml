# The GEMMs of BERT-base on 8 sequences of 384 tokens: 12 layers, a hidden size of
# 768, 12 heads of 64, and a feed-forward size of 3072. Weights lie as PyTorch
# stores them. `weight` is the number of calls in one pass.
problems:
  # Q, K and V, then the output projection with its residual.
  - &linear {kernel: matmul, m: 3072, n: 768, k: 768, dtype: f16, out: f16, transpose_b: true, epilogue: [bias], weight: 36}
  - {<<: *linear, epilogue: [bias, add], weight: 12}
  # Attention: Q times K, then the scores times V.
  - {kernel: matmul, batch: 96, m: 384, n: 384, k: 64, dtype: f16, out: f16, transpose_b: true, weight: 12}
  - {kernel: matmul, batch: 96, m: 384, n: 64, k: 384, dtype: f16, out: f16, weight: 12}
  # The feed-forward block.
  - {<<: *linear, n: 3072, epilogue: [bias, gelu], weight: 12}
  - {<<: *linear, k: 3072, epilogue: [bias, add], weight: 12}
budget: {candidates: 60, seconds: 300}
