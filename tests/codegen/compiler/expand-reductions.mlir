// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-expand-reductions))' | FileCheck %s --implicit-check-not=reduc

gpu.module @m {
  // CHECK-COUNT-4: gpu.shuffle xor
  func.func @f(%v: vector<2xf32>) -> f32 {
    %own = vector.reduction <maximumf>, %v : vector<2xf32> into f32
    %all = gpu.subgroup_reduce add %own : (f32) -> f32
    return %all : f32
  }
}
