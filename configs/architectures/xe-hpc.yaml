# docs/targets.md gives each key's meaning and source.
architecture: xe-hpc
chip: pvc
die: pvc
ip_version: 12
register_modes: [128, 256]
matrix_instructions: [8x16x16xf16, 8x16x16xbf16, 8x16x32xi8]
engines_per_core: 8
registers_per_engine: 1024
fewest_threads_per_engine: 1
most_threads_per_engine: 8
max_workgroup_lanes: 1024
slm_kb: 128
block_rows: 32
block_row_bytes: 64
scattered_bytes: 512
checks_bounds_by_word: true
