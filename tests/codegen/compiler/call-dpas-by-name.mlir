// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-call-dpas-by-name))' --mlir-print-local-scope | FileCheck %s
// CHECK: llvm.call spir_funccc @_Z36intel_sub_group_i8_i8_matrix_mad_k32Dv4_sDv8_iDv4_i
// CHECK: llvm.call spir_funccc @_Z38intel_sub_group_f16_f16_matrix_mad_k16sDv8_if({{.*}}) : (i16, vector<8xi32>, f32) -> f32

gpu.module @m {
  gpu.func @f(%a: vector<8xi8>, %b: vector<32xi8>, %c: vector<4xi32>) kernel {
    %sum = xegpu.dpas %a, %b, %c : vector<8xi8>, vector<32xi8>, vector<4xi32> -> vector<4xi32>
    gpu.return
  }
  gpu.func @row(%a: vector<1xf16>, %b: vector<16xf16>, %c: vector<1xf32>) kernel {
    %sum = xegpu.dpas %a, %b, %c : vector<1xf16>, vector<16xf16>, vector<1xf32> -> vector<1xf32>
    gpu.return
  }
}
