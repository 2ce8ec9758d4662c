# Three layers of ResNet-50, on 32 images.
layer: &layer {kernel: conv2d, batch: 32, dtype: f16, epilogue: [bias, relu]}
problems:
  - {<<: *layer, height: 224, width: 224, channels: 3, filters: 64, window: [7, 7], stride: 2, padding: 3}
  - {<<: *layer, height: 56, width: 56, channels: 64, filters: 64, window: [3, 3], padding: 1}
  - {<<: *layer, height: 14, width: 14, channels: 1024, filters: 256, window: [1, 1]}
budget: {candidates: 40, seconds: 300}
