// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-fold-into-descriptors))' --mlir-print-local-scope | FileCheck %s
// CHECK: shape : [1, 16], strides : [0, 1] : i64 -> !xegpu.tensor_desc<8x16xf32
// CHECK-NOT: vector.broadcast
// CHECK: xegpu.store_nd

#tile = #xegpu.layout<sg_layout = [1, 1], sg_data = [8, 16], inst_data = [8, 16]>
#row = #xegpu.layout<sg_layout = [1, 1], sg_data = [1, 16], inst_data = [1, 16]>
gpu.module @m {
  gpu.func @f(%x: i64, %y: memref<8x16xf32>) kernel {
    %from = xegpu.create_nd_tdesc %x, shape: [1, 16], strides: [16, 1] : i64 -> !xegpu.tensor_desc<1x16xf32, #row>
    %row = xegpu.load_nd %from[0, 0] {layout = #row} : !xegpu.tensor_desc<1x16xf32, #row> -> vector<1x16xf32>
    %rows = vector.broadcast %row {layout_result_0 = #tile} : vector<1x16xf32> to vector<8x16xf32>
    %to = xegpu.create_nd_tdesc %y : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32, #tile>
    xegpu.store_nd %rows, %to[0, 0] {layout = #tile} : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32, #tile>
    gpu.return
  }
}
