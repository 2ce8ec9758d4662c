problems:
  - kernel: custom
    file: scale.mlir
    sizes: {n: 100}
    knobs: {factor: 3, cache: [16, 32, 48, 1024]}
    constraints:
      - cache % 32 == 0 || cache < n / 4
    launch: {grid: ["ceildiv(n, cache)"], block: [cache]}
    reference: {file: triple.mlir}
device: cpu
