# The linear layers of Llama-3-8B in one decoding step, for 1, 8 and 32 sequences.
# Weights lie as PyTorch stores them. `weight` is the number of calls in a step.
problems:
  # Q, then K and V, then the output projection with its residual.
  - &linear {kernel: matmul, m: [1, 8, 32], n: 4096, k: 4096, dtype: bf16, out: bf16, transpose_b: true, weight: 32}
  - {<<: *linear, n: 1024, weight: 64}
  - {<<: *linear, epilogue: [add]}
  # The MLP's gate, up and down projections.
  - {<<: *linear, n: 14336, epilogue: [silu]}
  - {<<: *linear, n: 14336}
  - {<<: *linear, k: 14336, epilogue: [add]}
  # The logits.
  - {<<: *linear, n: 128256, out: f32, weight: 1}
budget: {candidates: 60, seconds: 300}
# The other layers push each one's weights out of the cache.
cache: cold
