problems:
  - kernel: custom
    file: gemm.mlir
    sizes: {k: [64, 45]}
    knobs: {a_k: [32, 16], load_k: [16, 32], turned: [0, 1], step: 32}
    reference: {function: plain}
device: cpu
