// RUN: split-file %s %t

// RUN: not %{stock-lane} %t/erf.mlir | FileCheck %s --check-prefix=ERF
// ERF: cannot be converted to LLVM IR: {{.*}} math.erf

// RUN: not %{stock-lane} %t/bf16.mlir | FileCheck %s --check-prefix=BF16
// BF16: llvm.fptrunc {{.*}} to bf16
// BF16: LLVM ERROR: {{.*}}bfloat

// OpenCL's fmax drops a NaN, and nothing is added to keep it.
// RUN: %{stock-lane} %t/maximum.mlir | FileCheck %s --check-prefix=MAXIMUM --implicit-check-not=OpSelect
// MAXIMUM: OpExtInst {{[^\\]*}} fmax

//--- erf.mlir
gpu.module @m {
  gpu.func @f(%y: i64, %x: f32, %i: index, %mask: i1) kernel {
    %result = math.erf %x : f32
    xegpu.store %result, %y[%i], %mask : f32, i64, index, i1
    gpu.return
  }
}

//--- bf16.mlir
gpu.module @m {
  gpu.func @f(%y: i64, %x: f32, %i: index, %mask: i1) kernel {
    %rounded = arith.truncf %x : f32 to bf16
    %result = arith.bitcast %rounded : bf16 to i16
    xegpu.store %result, %y[%i], %mask : i16, i64, index, i1
    gpu.return
  }
}

//--- maximum.mlir
gpu.module @m {
  gpu.func @f(%y: i64, %a: f32, %b: f32, %i: index, %mask: i1) kernel {
    %result = arith.maximumf %a, %b : f32
    xegpu.store %result, %y[%i], %mask : f32, i64, index, i1
    gpu.return
  }
}
