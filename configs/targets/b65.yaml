# docs/targets.md gives each key's meaning and source.
name: b65
description: Intel Arc Pro B65
architecture: xe2
pci_ids: [0xE222]
ocloc_device: bmg-g31
xe_cores: 20
clock_mhz: 2400
dpas_ops_per_clock: 2048
memory_gb_per_s: 608
memory_gb: 32
l2_mb: 24  # assumed: that of the B70, which has the same die
dpas_efficiency: 0.8
memory_efficiency: 0.9
l1_bytes_per_clock: 256
l2_bytes_per_clock: 48
message_clocks: 3
l1_latency_ns: 25
l2_latency_ns: 120
memory_latency_ns: 330
launch_us: 4
