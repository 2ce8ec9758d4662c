// A column of a row-major tile is stored as four neighbouring floats.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: llvm.store {{.*}} : vector<4xf32>, !llvm.ptr<3>

gpu.module @m {
  memref.global "private" @slm : memref<256xi8, 3> = uninitialized
  gpu.func @f(%column: vector<4x1xf32>) kernel {
    %slm = memref.get_global @slm : memref<256xi8, 3>
    %matrix = xegpu.create_mem_desc %slm : memref<256xi8, 3> -> !xegpu.mem_desc<4x16xf32>
    xegpu.store_matrix %column, %matrix[0, 0] : vector<4x1xf32>, !xegpu.mem_desc<4x16xf32>
    gpu.return
  }
}
