// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-pointer-arguments))' | FileCheck %s

gpu.module @m {
  // CHECK: gpu.func @f(%[[P:.*]]: !llvm.ptr<1>)
  // CHECK-NEXT: llvm.ptrtoint %[[P]]
  gpu.func @f(%a: memref<64x64xf16>) kernel {
    %i = memref.extract_aligned_pointer_as_index %a : memref<64x64xf16> -> index
    gpu.return
  }
}
