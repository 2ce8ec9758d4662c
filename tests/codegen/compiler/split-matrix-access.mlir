// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-split-matrix-access))' | FileCheck %s

!rows = !xegpu.mem_desc<8x16xf32>
!columns = !xegpu.mem_desc<8x16xf32, #xegpu.mem_layout<stride = [1, 8]>>
gpu.module @m {
  // CHECK-COUNT-4: xegpu.load_matrix {{.*}} -> f32
  // CHECK: xegpu.store_matrix {{.*}} : vector<4x1xf32>
  func.func @f(%from: !rows, %to: !columns, %lane: index) {
    %v = xegpu.load_matrix %from[0, %lane] : !rows, index -> vector<4x1xf32>
    xegpu.store_matrix %v, %to[0, %lane] : vector<4x1xf32>, !columns, index
    return
  }
}
