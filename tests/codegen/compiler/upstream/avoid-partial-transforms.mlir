// On a Max GPU, a matrix of 63 rows still gets a transforming message.
// RUN: mlir-opt --gpu-lower-to-xevm-pipeline='xegpu-op-level=lane zebin-chip=pvc binary-format=isa' \
// RUN:   --mlir-print-ir-before=gpu-module-to-binary %s 2>&1 | FileCheck %s
// CHECK: llvm.call spir_funccc @_Z{{[0-9]+}}intel_sub_group_2d_block_read_transform_16b_16r16x1c

gpu.module @m {
  gpu.func @f(%x: memref<63x64xf16>, %y: memref<16xf16>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<63x64xf16> -> !xegpu.tensor_desc<16x16xf16>
    %column = xegpu.load_nd %from[48, 0] <{packed}> : !xegpu.tensor_desc<16x16xf16> -> vector<16xf16>
    %zero = arith.constant 0 : index
    vector.store %column, %y[%zero] : memref<16xf16>, vector<16xf16>
    gpu.return
  }
}
