# docs/targets.md gives each key's meaning and source.
architecture: xe3p
chip: bmg  # the newest that MLIR 22 knows
die: [cri, nvl-p]
ip_version: 35
register_modes: [32, 64, 96, 128, 160, 192, 256, 512]
matrix_instructions: [8x16x16xf16, 8x16x16xbf16, 8x16x32xi8]
engines_per_core: 8
registers_per_engine: 1024
fewest_threads_per_engine: 1
most_threads_per_engine: 8
max_workgroup_lanes: 1024
slm_kb: 192
block_rows: 32
block_row_bytes: 64
scattered_bytes: 512
checks_bounds_by_word: false
