problems:
  - kernel: custom
    file: outputs.mlir
    sizes: {n: 100}
    arguments: {alpha: 1 / 3, step: -3}
    knobs: {lanes: [16, 32]}
    launch: {grid: ["ceildiv(n, lanes)"], block: [lanes]}
    reference: {function: loops}
device: cpu
