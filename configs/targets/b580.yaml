# docs/targets.md gives each key's meaning and source.
name: b580
description: Intel Arc B580
architecture: xe2
pci_ids: [0xE20B, 0xE209]
ocloc_device: bmg-g21
xe_cores: 20
clock_mhz: 2850
dpas_ops_per_clock: 2048
memory_gb_per_s: 456
memory_gb: 12
l2_mb: 18
dpas_efficiency: 0.8
memory_efficiency: 0.9
l1_bytes_per_clock: 256
l2_bytes_per_clock: 48
message_clocks: 3
l1_latency_ns: 25
l2_latency_ns: 120
memory_latency_ns: 330
launch_us: 4
