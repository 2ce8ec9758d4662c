target: b580
device: model
budget: 4
kernels: 3
problems:
  - {name: linear, kernel: matmul, m: 1..300, n: 48, k: 512, space: {split_k: 2}}
  - {kernel: matmul, batch: 1..5, m: 3..70, n: 32, k: 40, transpose_a: true, epilogue: [bias, add]}
  - {kernel: attention, batch: 1..2, heads: 2, seq: 1..150, head_dim: 64, causal: true}
  - {kernel: layernorm, shape: [1..90, 100]}
  - {name: relu, kernel: elementwise, op: relu, shape: [2..70, 64], dtype: f32,
     space: {wg_0: 8, wg_1: 64, sg_0: 8, sg_1: 32, chunk: 0, inst_0: 8, inst_1: 16, grf: 128}}
  - {kernel: softmax, shape: [4, 64]}
  - {name: store, kernel: scatter, rows: 8192, cols: 64, count: 3, strides: {X: [192, 1], Y: [128, 1]}}
