// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-check-distributed))' --verify-diagnostics

gpu.module @m {
  gpu.func @f(%lane: index, %x: f32) kernel {
    gpu.warp_execute_on_lane_0(%lane)[16] {
      // expected-error @+1 {{could not be distributed to lanes}}
      %v = vector.broadcast %x : f32 to vector<8x16xf32>
    }
    gpu.return
  }
}
