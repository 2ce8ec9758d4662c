# What bench-mutants mutates beside small random problems: large ones, of which
# the verifier runs a sample, and custom kernels.
problems:
  - {kernel: matmul, m: 2100, n: 2056, k: 40, out: f16, epilogue: [bias], space: &tiles {sg_m: [8, 16], sg_n: [16, 32]}}
  - {kernel: matmul, m: 3, n: 8200, k: 2080, dtype: bf16, transpose_b: true, space: {sg_n: [16, 32]}}
  - {kernel: scaled_matmul, m: 2050, n: 2064, k: 64, space: *tiles}
  - {kernel: rmsnorm, shape: [1030, 4104]}
  - {kernel: gather, rows: 20000, cols: 520, count: 8100}
  - kernel: custom
    file: ../../configs/swiglu.mlir
    sizes: {m: 40, n: 48, k: [80, 512]}
    knobs: {wg_m: 32, wg_n: 32, sg_m: [8, 16], sg_n: 16, k_tile: [16, 32]}
    launch: {grid: ["ceildiv(n, wg_n)", "ceildiv(m, wg_m)"]}
    reference: &plain {function: plain}
  - kernel: custom
    file: ../tuner/custom/Inputs/gemm.mlir
    sizes: {k: 45}
    knobs: {a_k: 32, load_k: 16, turned: 0, step: 32}
    reference: *plain
  - {kernel: custom, file: ../tuner/custom/Inputs/exchange.mlir, reference: {function: copy}}
  - {kernel: custom, file: ../tuner/custom/Inputs/map.mlir, launch: {grid: [64], block: [16]}, reference: *plain}
  - {kernel: custom, file: ../tuner/custom/Inputs/lookup.mlir, launch: {grid: [32], block: [16]}, reference: *plain}
  - kernel: custom
    file: ../tuner/custom/Inputs/nibbles.mlir
    sizes: {n: 64, k: 1024}
    launch: {grid: [n / 16], block: [16]}
    reference: *plain
  - kernel: custom
    file: ../tuner/custom/Inputs/normalize.mlir
    sizes: {m: 8, n: 1000}
    launch: {grid: [m], block: [16]}
    reference: *plain
