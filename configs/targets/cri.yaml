# docs/targets.md gives each key's meaning and source.
name: cri
description: Intel Crescent Island
architecture: xe3p
pci_ids: [0x674C, 0x674D, 0x674E, 0x674F, 0x6750]
ocloc_device: cri
fewest_threads_per_engine: 4
slm_kb: 384
xe_cores: unknown
clock_mhz: unknown
dpas_ops_per_clock: unknown
memory_gb_per_s: unknown
memory_gb: 160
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
