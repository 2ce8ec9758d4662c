problems:
  # BERT-base on 8 sequences of 384 tokens, and a wider model's prefill and decoding step.
  - {kernel: layernorm, shape: [8, 384, 768], dtype: f16}
  - {kernel: layernorm, shape: [2048, 4096], dtype: bf16}
  - {kernel: layernorm, shape: [1, 4096], dtype: bf16}
budget: {candidates: 40, seconds: 120}
