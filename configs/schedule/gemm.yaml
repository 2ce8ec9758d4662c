# Tunes the knobs of a transform schedule. Run it with --compiler and MLIR 23's mlir-opt.
problems:
  - kernel: custom
    file: gemm.mlir
    schedule: schedule.mlir
    sizes: {m: 512, n: 512, k: 512}
    knobs: {sg_m: [16, 32], sg_n: [32, 64]}
    constraints: ["wg_m / sg_m * wg_n / sg_n <= 32"]
budget: 12
