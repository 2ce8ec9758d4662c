# docs/targets.md gives each key's meaning and source.
name: ptl
description: Intel Arc B390 and the other 12-core tiles of Panther Lake
architecture: xe3
pci_ids: [0xB080, 0xB081, 0xB082, 0xB083, 0xB084, 0xB085, 0xB086, 0xB087]
ocloc_device: ptl-h
xe_cores: 12
clock_mhz: 2500
dpas_ops_per_clock: 2048
memory_gb_per_s: 153.6  # assumed: LPDDR5X-9600 on its 128-bit bus
memory_gb: 32  # assumed
l2_mb: 16
dpas_efficiency: 0.8
memory_efficiency: 0.9
l1_bytes_per_clock: 256
l2_bytes_per_clock: 48
message_clocks: 3
l1_latency_ns: 25
l2_latency_ns: 120
memory_latency_ns: 330
launch_us: 4
