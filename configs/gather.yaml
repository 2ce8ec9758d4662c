# Embedding lookups: BERT-base's vocabulary, Llama 3's, and a recommender's table.
problems:
  - {kernel: gather, rows: 30522, cols: 768, count: 3072, dtype: f16}
  - {kernel: gather, rows: 128256, cols: 4096, count: 2048, dtype: bf16}
  - {kernel: gather, rows: 1000000, cols: 36, count: 65536, dtype: f32}
budget: {candidates: 30}
