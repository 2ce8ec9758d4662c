problems:
  - {name: linear, kernel: matmul, m: 1..512, n: 256, k: 1024}
  - {name: experts, kernel: grouped_matmul, groups: 4, m: 1..256, n: 128, k: 256, weights: int4, group_size: 128, zero_points: true, epilogue: [bias]}
  - {name: paged_attention, kernel: attention, batch: 1..4, heads: 4, seq: 1, kv_seq: 16..512, head_dim: 64, page_size: 16}
target: b580
kernels: 4
