// An allocation of SLM stays an alloca, where SPIR-V needs a global variable.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: llvm.alloca {{.*}} -> !llvm.ptr<3>
// CHECK: OpVariable %{{[0-9]+}} Function

gpu.module @m {
  gpu.func @f(%x: f32) kernel {
    %slm = memref.alloca() : memref<64xi8, 3>
    %matrix = xegpu.create_mem_desc %slm : memref<64xi8, 3> -> !xegpu.mem_desc<1x16xf32>
    xegpu.store_matrix %x, %matrix[0, 0] : f32, !xegpu.mem_desc<1x16xf32>
    gpu.return
  }
}
