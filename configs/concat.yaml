problems:
  # A key cache of 32 heads takes one more token.
  - {kernel: concat, inputs: [[32, 2047, 128], [32, 1, 128]], axis: 1, dtype: f16}
  # The weights of Q, K and V become one matrix.
  - {kernel: concat, inputs: [[4096, 4096], [4096, 1024], [4096, 1024]], axis: 1, dtype: bf16}
  # A skip connection joins its channels.
  - {kernel: concat, inputs: [[8, 64, 57, 57], [8, 96, 57, 57]], axis: 1, dtype: f32}
budget: {candidates: 30}
