# docs/targets.md gives each key's meaning and source.
name: nvl-p
description: Intel Graphics of Nova Lake P
architecture: xe3p
pci_ids: [0xD74A, 0xD74B, 0xD750, 0xD751, 0xD752, 0xD753, 0xD754, 0xD755, 0xD756, 0xD757, 0xD75F]
ocloc_device: nvl-p
register_modes: [32, 64, 96, 128, 160, 192, 256, 320, 448, 512]
most_threads_per_engine: 10
xe_cores: unknown
clock_mhz: unknown
dpas_ops_per_clock: unknown
memory_gb_per_s: unknown
memory_gb: unknown
l2_mb: unknown
dpas_efficiency: 0.8
memory_efficiency: 0.9
l1_bytes_per_clock: 256
l2_bytes_per_clock: 48
message_clocks: 3
l1_latency_ns: 25
l2_latency_ns: 120
memory_latency_ns: 330
launch_us: 4
