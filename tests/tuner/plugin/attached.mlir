// A config that the user attached wins, and is held to the same rules.
// RUN: %opt --pass-pipeline='builtin.module(xetune-apply{db=absent.db strict=true})' \
// RUN:   --split-input-file --verify-diagnostics %s | FileCheck %s

// CHECK: xetune.config = {dpas_m = 8 {{.*}} k_tile = 16 {{.*}} wg_m = 24 {{.*}} xetune.target = "b580"
func.func @partial(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-remark@below {{attached config for matmul m=64}}
  linalg.matmul {xetune.config = {wg_m = 24, k_tile = 16}}
      ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @illegal(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-error@below {{The nearest legal config is}}
  linalg.matmul {xetune.config = {wg_m = 64, sg_m = 24}}
      ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @misspelled(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-error@below {{unknown matmul knob 'wg_mm'}}
  linalg.matmul {xetune.config = {wg_mm = 64}}
      ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @fraction(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-error@below {{'wg_m' in xetune.config must be an integer}}
  linalg.matmul {xetune.config = {wg_m = 6.5}}
      ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @text(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-error@below {{must be a dictionary}}
  linalg.matmul {xetune.config = "fast"}
      ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}
