# A kernel in OpenCL C, checked against a function in MLIR.
problems:
  - kernel: custom
    file: gemm.cl
    sizes: {m: 50, n: 72, k: 40}
    knobs: {tile: [16, 32], rows: [2, 4]}
    signature:
      - {name: A, role: input, dtype: f32, shape: [m, k]}
      - {name: B, role: input, dtype: f32, shape: [k, n]}
      - {name: C, role: output, dtype: f32, shape: [m, n]}
      - {name: m, role: scalar, dtype: i32, value: m}
    launch:
      grid: ["ceildiv(n, tile)", "ceildiv(m, tile)"]
      block: [tile, tile / rows]
    operations: 2 * m * n * k
    reference: {file: gemm.mlir}
