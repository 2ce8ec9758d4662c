// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-call-dpas-by-name))' --mlir-print-local-scope | FileCheck %s
// CHECK: llvm.call spir_funccc @_Z36intel_sub_group_i8_i8_matrix_mad_k32Dv4_sDv8_iDv4_i

gpu.module @m {
  gpu.func @f(%a: vector<8xi8>, %b: vector<32xi8>, %c: vector<4xi32>) kernel {
    %sum = xegpu.dpas %a, %b, %c : vector<8xi8>, vector<32xi8>, vector<4xi32> -> vector<4xi32>
    gpu.return
  }
}
