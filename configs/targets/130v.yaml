# docs/targets.md gives each key's meaning and source.
name: 130v
description: Intel Arc 130V
architecture: xe2
pci_ids: [0x64A0]
ocloc_device: lnl-m
xe_cores: 7
clock_mhz: 1850
dpas_ops_per_clock: 2048
memory_gb_per_s: 136.5
memory_gb: 16
l2_mb: 8  # assumed: that of the 140V
dpas_efficiency: 0.8
memory_efficiency: 0.9
l1_bytes_per_clock: 256
l2_bytes_per_clock: 48
message_clocks: 3
l1_latency_ns: 25
l2_latency_ns: 120
memory_latency_ns: 330
launch_us: 4
