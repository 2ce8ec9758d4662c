problems:
  # Attention scores: many rows, each short enough to stay in registers.
  - {kernel: softmax, shape: [32, 512, 512], dtype: f16}
  - {kernel: softmax, shape: [4096, 4096], dtype: f16}
  # Logits: a few long rows, one of them of odd length.
  - {kernel: softmax, shape: [32, 128256], dtype: f32}
  - {kernel: softmax, shape: [8, 50257], dtype: f32}
budget: {candidates: 40, seconds: 120}
