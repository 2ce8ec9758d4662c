problems:
  - kernel: custom
    file: double.mlir
    sizes: {n: 64}
    knobs: {lanes: 16}
    launch: {grid: [n / lanes], block: [lanes]}
    reference: {file: twice.mlir}
device: model
