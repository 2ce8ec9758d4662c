# docs/targets.md gives each key's meaning and source.
name: max1350
description: Intel Data Center GPU Max 1350 (one stack)
architecture: xe-hpc
pci_ids: [0x0BD7, 0x0BD8]
ocloc_device: pvc
xe_cores: 56
clock_mhz: 1550  # assumed: that of the Max 1100
dpas_ops_per_clock: 4096
memory_gb_per_s: 1228.8
memory_gb: 48
l2_mb: 192  # assumed: that of the Max 1100
dpas_efficiency: 0.7
memory_efficiency: 0.9
l1_bytes_per_clock: 512
l2_bytes_per_clock: 48
message_clocks: 3
l1_latency_ns: 25
l2_latency_ns: 120
memory_latency_ns: 330
launch_us: 4
guessed: true
