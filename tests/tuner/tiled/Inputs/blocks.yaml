# Problems that block messages can serve, with tails in every dimension. Few of
# the sweep's cases are such.
problems:
  - {kernel: elementwise, op: mul, shape: [3, 5, 6, 48], dtype: bf16}
  - {kernel: elementwise, op: silu, shape: [77, 100], dtype: f32}
  - {kernel: concat, inputs: [[37, 80], [50, 80], [1, 80]], axis: 0, dtype: i8}
  - {kernel: concat, inputs: [[3, 12, 40], [3, 12, 104]], axis: 2, dtype: bf16}
  - {kernel: concat, inputs: [[3, 10, 48], [8, 10, 48]], axis: 0, dtype: i32}
  - &tiles {kernel: pack, shape: [3, 50, 160], inner_dims_pos: [1, 2], inner_tiles: [24, 96], outer_dims_perm: [2, 0, 1]}
  - {<<: *tiles, kernel: unpack}
  - &strips {kernel: pack, shape: [22, 6, 80], inner_dims_pos: [0, 2], inner_tiles: [12, 32], dtype: f32}
  - {<<: *strips, kernel: unpack}
  - &panels {kernel: pack, shape: [45, 208], inner_dims_pos: [1], inner_tiles: [64], outer_dims_perm: [1, 0], dtype: i8}
  - {<<: *panels, kernel: unpack}
space: {chunk: 0}
strategy: random
target: b580
cache: warm
