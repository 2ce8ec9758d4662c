// RUN: split-file %s %t

// RUN: not %{stock-lane} %t/subgroup.mlir | FileCheck %s --check-prefix=SUBGROUP
// SUBGROUP: unsupported GPU operation: gpu.subgroup_reduce

// RUN: not %{stock-lane} %t/multi.mlir | FileCheck %s --check-prefix=MULTI
// MULTI: error: {{.*}}vector.multi_reduction

// OpenCL's fmax drops a NaN, and nothing is added to keep it.
// RUN: %{stock-lane} %t/maximum.mlir | FileCheck %s --check-prefix=MAXIMUM --implicit-check-not=OpSelect
// MAXIMUM: OpExtInst {{[^\\]*}} fmax

//--- subgroup.mlir
gpu.module @m {
  gpu.func @f(%y: i64, %x: f32, %i: index, %mask: i1) kernel {
    %result = gpu.subgroup_reduce add %x uniform : (f32) -> f32
    xegpu.store %result, %y[%i], %mask : f32, i64, index, i1
    gpu.return
  }
}

//--- multi.mlir
gpu.module @m {
  gpu.func @f(%y: i64, %x: vector<4xf32>, %start: f32, %i: index, %mask: i1) kernel {
    %result = vector.multi_reduction <add>, %x, %start [0] : vector<4xf32> to f32
    xegpu.store %result, %y[%i], %mask : f32, i64, index, i1
    gpu.return
  }
}

//--- maximum.mlir
gpu.module @m {
  gpu.func @f(%y: i64, %x: vector<2xf32>, %i: index, %mask: i1) kernel {
    %result = vector.reduction <maximumf>, %x : vector<2xf32> into f32
    xegpu.store %result, %y[%i], %mask : f32, i64, index, i1
    gpu.return
  }
}
