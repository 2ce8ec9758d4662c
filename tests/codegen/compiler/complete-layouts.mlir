// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-complete-layouts))' --mlir-print-local-scope | FileCheck %s
// CHECK: create_nd_tdesc {{.*}} -> !xegpu.tensor_desc<16x16xf32, #xegpu.layout<sg_layout = [2, 1]
// CHECK: load_nd {{.*}}layout = #xegpu.layout<sg_layout = [2, 1]
// CHECK: arith.negf {{.*}}layout_result_0 = #xegpu.layout<sg_layout = [2, 1]

#tile = #xegpu.layout<sg_layout = [2, 1], sg_data = [8, 16], inst_data = [8, 16]>
gpu.module @m {
  gpu.func @f(%x: memref<16x16xf32>) kernel {
    %at = xegpu.create_nd_tdesc %x : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    %old = xegpu.load_nd %at[0, 0] : !xegpu.tensor_desc<16x16xf32> -> vector<16x16xf32>
    %new = arith.negf %old : vector<16x16xf32>
    xegpu.store_nd %new, %at[0, 0] {layout = #tile} : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }
}
