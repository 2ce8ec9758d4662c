# The elementwise steps of a transformer layer on 8 sequences of 512 tokens, and
# of a convolutional block.
problems:
  - {kernel: elementwise, op: add, shape: [8, 512, 4096], dtype: bf16}    # A residual.
  - {kernel: elementwise, op: silu, shape: [4096, 14336], dtype: bf16}    # A gate,
  - {kernel: elementwise, op: mul, shape: [4096, 14336], dtype: bf16}     # and its product.
  - {kernel: elementwise, op: gelu, shape: [4096, 3072], dtype: f16}
  - {kernel: elementwise, op: relu, shape: [32, 64, 56, 56], dtype: f32}
budget: {candidates: 30}
