problems:
  - kernel: custom
    file: axpy.txt
    sizes: {n: 3000}
    knobs: {each: [1, 16]}
    signature:
      - {name: X, role: input, dtype: f32, shape: [n]}
      - {name: Y, role: inout, dtype: f32, shape: [n]}
      - {name: a, role: scalar, dtype: f32, value: 2.5}
      - {name: n, role: scalar, dtype: i32}
    launch: {grid: ["ceildiv(n, 64 * each)"], block: [64]}
    reference: {config: {each: 1}}
target: b580
device: sim
