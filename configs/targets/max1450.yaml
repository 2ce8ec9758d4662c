# docs/targets.md gives each key's meaning and source.
name: max1450
description: Intel Data Center GPU Max 1450 (one stack)
architecture: xe-hpc
pci_ids: [0x0B69]
ocloc_device: pvc
xe_cores: 64
clock_mhz: 1600
dpas_ops_per_clock: 4096
memory_gb_per_s: 1638.4
memory_gb: 64
l2_mb: 204
dpas_efficiency: 0.7
memory_efficiency: 0.9
l1_bytes_per_clock: 512
l2_bytes_per_clock: 48
message_clocks: 3
l1_latency_ns: 25
l2_latency_ns: 120
memory_latency_ns: 330
launch_us: 4
guessed: true  # nothing is published, so the figures are the Max 1550's
