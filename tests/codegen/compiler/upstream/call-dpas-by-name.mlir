// The 8-bit dpas becomes a call that no extension defines.
// RUN: { %{stock-lane} %s || true; } | FileCheck %s
// CHECK: intel_sub_group_s8_s8_matrix_mad_k32

gpu.module @m {
  gpu.func @f(%x: memref<32xi8>, %y: memref<8xi32>, %i: index, %one: i8) kernel {
    %a = vector.load %x[%i] : memref<32xi8>, vector<16xi8>
    %b = vector.broadcast %one : i8 to vector<32xi8>
    %c = xegpu.dpas %a, %b : vector<16xi8>, vector<32xi8> -> vector<8xi32>
    vector.store %c, %y[%i] : memref<8xi32>, vector<8xi32>
    gpu.return
  }
}
