problems:
  - {kernel: elementwise, op: gelu, shape: [3, 20, 64], dtype: bf16}
  - {kernel: gather, rows: 50, cols: 24, count: 33}
  - {kernel: concat, inputs: [[8, 64], [24, 64]], axis: 0}
  - &pack {kernel: pack, shape: [30, 40], inner_dims_pos: [0, 1], inner_tiles: [8, 32], outer_dims_perm: [1, 0]}
  - {<<: *pack, kernel: unpack, dynamic_tiles: true}
target: b580
budget: {candidates: 2}
cache: warm
