// The address of an SLM buffer passes through an i32.
// RUN: %{stock-lane} %s | FileCheck %s
// CHECK: %[[ADDRESS:.*]] = llvm.ptrtoint %{{.*}} : !llvm.ptr<3> to i64
// CHECK: %[[LOW:.*]] = llvm.trunc %[[ADDRESS]] : i64 to i32
// CHECK: llvm.inttoptr %[[LOW]] : i32 to !llvm.ptr<3>

gpu.module @m {
  memref.global "private" @slm : memref<64xi8, 3> = uninitialized
  gpu.func @f(%x: f32) kernel {
    %slm = memref.get_global @slm : memref<64xi8, 3>
    %matrix = xegpu.create_mem_desc %slm : memref<64xi8, 3> -> !xegpu.mem_desc<1x16xf32>
    xegpu.store_matrix %x, %matrix[0, 0] : f32, !xegpu.mem_desc<1x16xf32>
    gpu.return
  }
}
