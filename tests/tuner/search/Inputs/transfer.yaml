# Two neighbouring spaces, small enough to measure in full, for bench-transfer.
problems:
  - {kernel: matmul, m: [128, 256], n: 128, k: 128, dtype: f16}
device: cpu
cache: warm
# With a budget above the space's size, this is exhaustive in a shuffled order,
# so that drift in the machine's speed follows no knob.
strategy: random
budget: {candidates: 1000, seconds: 3600}
space:
  wg_m: 128
  wg_n: 128
  sg_m: [8, 16, 32]
  sg_n: [16, 32, 64]
  k_tile: [16, 32]
  grf: 256
  split_k: 1
  order: 0
  wg_swizzle: 1
  prefetch_a_nb: 0
  prefetch_b_nb: 0
