# Matmul operands into tiles, and back.
problems:
  - &tiles {kernel: pack, shape: [4096, 4096], inner_dims_pos: [0, 1], inner_tiles: [32, 32], dtype: f16}
  - &padded {<<: *tiles, shape: [4000, 1000], outer_dims_perm: [1, 0]}
  # Pairs of rows side by side, as a dpas wants its B.
  - {<<: *tiles, inner_dims_pos: [0], inner_tiles: [2]}
  - {<<: *padded, dynamic_tiles: true}
  - {<<: *tiles, kernel: unpack, dtype: f32}
  - {<<: *padded, kernel: unpack}
  - {<<: *padded, kernel: unpack, dynamic_tiles: true}
budget: {candidates: 30}
