# With `xetune bundle --target b580`, about 200 kernels for bench-bundle.
problems:
  - kernel: matmul
    m: 1..8192
    n: [64, 128, 256, 384, 512, 640, 768]
    k: [64, 128, 256, 384, 512, 768]
