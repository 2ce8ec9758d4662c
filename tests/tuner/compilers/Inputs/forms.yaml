problems:
  - &whole {kernel: custom, file: whole.mlir, reference: {function: plain_gemm}}
  - {<<: *whole, entry: copy, reference: {function: plain_copy}}
  - <<: *whole
    entry: copies::total
    arguments: {values: [100], count: 77}
    launch: {block: [1]}
    reference: {function: plain_total}
  - &views {kernel: custom, file: views.mlir, launch: {grid: [4], block: [16]}, reference: {function: plain}}
  - {<<: *views, entry: chain, launch: {grid: [32], block: [32]}}
  - {<<: *views, entry: scattered, launch: {grid: [32], block: [32]}}
  - {<<: *views, file: float8.mlir}
target: b580
device: cpu
