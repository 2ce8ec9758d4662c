// RUN: %opt --pass-pipeline='builtin.module(xetune-lower{copy=false})' %s | FileCheck %s
// RUN: %opt --pass-pipeline='builtin.module(xetune-lower{jit=true})' %s | FileCheck %s --check-prefix=JIT
// RUN: %opt --pass-pipeline='builtin.module(xetune-lower{target=max1100})' %s | FileCheck %s --check-prefix=PVC
// RUN: %opt --pass-pipeline='builtin.module(xetune-lower)' %s -o /dev/null 2>&1 | grep -c 'remark: xetune: linalg.matmul is left on the host' | grep -x 1
// RUN: not %opt --pass-pipeline='builtin.module(xetune-lower{strict=true})' %s 2>&1 | grep 'error: xetune: linalg.matmul is left on the host'
// RUN: xetune extract %s | FileCheck %s --check-prefix=EXTRACT

// RUN: xetune extract %s > %t.yaml
// RUN: xetune compile %t.yaml --target b580 --json \
// RUN:   --config '{wg_m: 16, wg_n: 32, sg_m: 16, sg_n: 32, k_tile: 16, split_k: 2, grf: 128}' > %t.jsonl
// RUN: %compare %s --kernels %t.jsonl --pipeline 'xetune-lower{copy=false}' | FileCheck %s --check-prefix=RESULT
// RUN: env XETUNE_TEST_DISCRETE=1 %compare %s --kernels %t.jsonl --pipeline xetune-lower \
// RUN:   | FileCheck %s --check-prefix=RESULT

// EXTRACT: m: 32, n: 64, k: 64, dtype: f16, out: f32, accumulate: true, weight: 3}
// RESULT: split_twice agrees
// RESULT: 4 launches

// Equal layers share one binary, which starts with SPIR-V's magic number.
// CHECK:      module attributes {gpu.container_module}
// CHECK-NEXT: gpu.binary @[[BINARY:xetune_[0-9a-f]+]]
// CHECK-SAME: build_flags = "-cl-intel-128-GRF-per-thread", code_format = "spirv"}, bin = "\03\02#\07
// CHECK-NOT:  gpu.binary
// JIT:        code_format = "spirv"}, assembly = "\03\02#\07
// PVC:        gpu.binary {{.*}}chip = "pvc"

#split = {wg_m = 16, wg_n = 32, sg_m = 16, sg_n = 32, k_tile = 16, split_k = 2, grf = 128}

// CHECK-LABEL: func.func @split_twice
// CHECK-NEXT:  %[[STREAM:.*]] = llvm.call @mgpuStreamCreate()
// CHECK:       call @xetune_on_buffers(%[[STREAM]], %arg0, %arg1, %arg2)
// CHECK:       call @xetune_on_buffers_0(%[[STREAM]], %arg0, %arg1, %arg2)
// CHECK-NEXT:  llvm.call @mgpuStreamDestroy(%[[STREAM]])
// CHECK-NOT:   linalg
func.func @split_twice(%a: memref<32x64xf16>, %b: memref<64x64xf16>, %c: memref<32x64xf32>) {
  linalg.matmul {xetune.config = #split}
      ins(%a, %b : memref<32x64xf16>, memref<64x64xf16>) outs(%c : memref<32x64xf32>)
  linalg.matmul {xetune.config = #split}
      ins(%a, %b : memref<32x64xf16>, memref<64x64xf16>) outs(%c : memref<32x64xf32>)
  return
}

// CHECK-LABEL: func.func @without_a_config
// CHECK-NEXT:  linalg.matmul
func.func @without_a_config(%a: memref<32x64xf16>, %b: memref<64x64xf16>, %c: memref<32x64xf32>) {
  linalg.matmul ins(%a, %b : memref<32x64xf16>, memref<64x64xf16>) outs(%c : memref<32x64xf32>)
  return
}

// CHECK-LABEL: llvm.func internal @xetune_launch(
// CHECK:       llvm.call @mgpuMemAlloc
// CHECK:       gpu.launch_func <%arg0 : !llvm.ptr> @[[BINARY]]::@matmul blocks
// CHECK-NEXT:  llvm.call @mgpuStreamSynchronize
// CHECK:       gpu.launch_func <%arg0 : !llvm.ptr> @[[BINARY]]::@matmul_reduce blocks
// CHECK:       llvm.call @mgpuMemFree
