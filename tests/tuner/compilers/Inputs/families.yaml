problems:
  - {kernel: matmul, m: 64, n: 64, k: 64}
  - {kernel: scaled_matmul, m: 16, n: 64, k: 128}
  - {kernel: grouped_matmul, m: 64, n: 64, k: 64, groups: 3}
  - {kernel: conv2d, batch: 1, height: 8, width: 8, channels: 32, filters: 32, window: [3, 3]}
  - {kernel: attention, seq: 64, head_dim: 64}
  - {kernel: softmax, shape: [8, 256]}
  - {kernel: layernorm, shape: [8, 256]}
  - {kernel: rmsnorm, shape: [8, 256]}
  - {kernel: elementwise, op: add, shape: [32, 64]}
  - {kernel: rope, tokens: 16, heads: 4, head_dim: 64}
  - {kernel: gather, rows: 100, cols: 64, count: 16}
  - {kernel: scatter, rows: 100, cols: 64, count: 16, strides: {Y: [128, 1]}}
  - {kernel: quantize, shape: [8, 256]}
  - {kernel: concat, inputs: [[16, 64], [16, 32]], axis: 1}
  - {kernel: pack, shape: [64, 64], inner_dims_pos: [0, 1], inner_tiles: [16, 16]}
  - {kernel: unpack, shape: [64, 64], inner_dims_pos: [0, 1], inner_tiles: [16, 16]}
target: b580
device: model
budget: 1
