# The linear layers of Llama-3.1-8B, for any number of tokens up to 8,192. The
# weights are stored as PyTorch stores them.
layer: &layer {kernel: matmul, m: 1..8192, dtype: bf16, out: bf16, transpose_b: true, weight: 32}
problems:
  - {<<: *layer, name: qkv_proj, n: 6144, k: 4096}
  - {<<: *layer, name: o_proj, n: 4096, k: 4096}
  - {<<: *layer, name: gate_up_proj, n: 28672, k: 4096}
  - {<<: *layer, name: down_proj, n: 4096, k: 14336}
