target: b580
device: model
problems:
  - kernel: custom
    file: rows.mlir
    sizes: {M: 1..3000}
    knobs: {rows: [8, 32]}
    arguments: {X: [M, 64], Y: [M, 64]}
    launch: {grid: ["ceildiv(M, rows)"], block: ["rows * 8"]}
    reference: {function: reference}
