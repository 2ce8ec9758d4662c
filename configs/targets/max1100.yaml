# docs/targets.md gives each key's meaning and source.
name: max1100
description: Intel Data Center GPU Max 1100
architecture: xe-hpc
pci_ids: [0x0BD9, 0x0BDA, 0x0BDB, 0x0B6E]
ocloc_device: pvc
xe_cores: 56
clock_mhz: 1550
dpas_ops_per_clock: 4096
memory_gb_per_s: 1228.8
memory_gb: 48
l2_mb: 192  # as its driver reports
dpas_efficiency: 0.62
memory_efficiency: 0.9
l1_bytes_per_clock: 512
l2_bytes_per_clock: 48
message_clocks: 3
l1_latency_ns: 25
l2_latency_ns: 120
memory_latency_ns: 330
launch_us: 4
