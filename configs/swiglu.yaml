# A kernel of your own: swiglu.mlir, checked against the plain function in it.
problems:
  - kernel: custom
    file: swiglu.mlir
    sizes: {m: 256, n: 1024, k: 512}
    knobs:
      wg_m: [32, 64, 128, 256]
      wg_n: [32, 64, 128]
      sg_m: [8, 16, 32]
      sg_n: [16, 32]
      k_tile: [16, 32, 64]
      grf: [256, 128]
    constraints:
      - 2 * sg_m * sg_n * 4 <= grf * 64 / 2    # the sums take half the registers at most
    launch:
      grid: ["ceildiv(n, wg_n)", "ceildiv(m, wg_m)"]
    reference: {function: plain}
budget: {candidates: 20}
