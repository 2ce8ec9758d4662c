// On memrefs, an op is absorbed only if no other could tell. Each case is matched,
// and then run.
// RUN: %opt --pass-pipeline='builtin.module(xetune-apply{db=absent.db})' --verify-diagnostics %s -o /dev/null
// RUN: xetune extract %s > %t.yaml
// RUN: xetune lookup %t.yaml --db %t.none --target b580 --json > %t.jsonl
// RUN: %compare %s --kernels %t.jsonl --pipeline 'xetune-apply{db=absent.db},xetune-lower' | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>
#unary = {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
#biased = {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}

// CHECK: accumulates agrees
func.func @accumulates(%a: memref<16x32xf16>, %b: memref<32x48xf16>, %c: memref<16x48xf32>) {
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 accumulate{{$}}}}
  linalg.matmul ins(%a, %b : memref<16x32xf16>, memref<32x48xf16>)
      outs(%c : memref<16x48xf32>)
  return
}

// CHECK: in_place agrees
func.func @in_place(
    %a: memref<16x32xf16>, %b: memref<32x48xf16>, %bias: memref<48xf32>, %c: memref<16x48xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<16x48xf32>)
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 bias+relu{{$}}}}
  linalg.matmul ins(%a, %b : memref<16x32xf16>, memref<32x48xf16>)
      outs(%c : memref<16x48xf32>)
  linalg.generic #biased ins(%c, %bias : memref<16x48xf32>, memref<48xf32>) outs(%c : memref<16x48xf32>) {
  ^bb0(%x: f32, %add: f32, %out: f32):
    %0 = arith.addf %x, %add : f32
    linalg.yield %0 : f32
  }
  linalg.generic #unary ins(%c : memref<16x48xf32>) outs(%c : memref<16x48xf32>) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.maximumf %x, %zero : f32
    linalg.yield %0 : f32
  }
  return
}

// CHECK: through_a_temporary agrees
func.func @through_a_temporary(
    %a: memref<16x32xf16>, %b: memref<32x48xf16>, %c: memref<16x48xf32>) {
  %zero = arith.constant 0.0 : f32
  %p = memref.alloc() {alignment = 64} : memref<16x48xf32>
  linalg.fill ins(%zero : f32) outs(%p : memref<16x48xf32>)
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 relu{{$}}}}
  linalg.matmul ins(%a, %b : memref<16x32xf16>, memref<32x48xf16>)
      outs(%p : memref<16x48xf32>)
  linalg.generic #unary ins(%p : memref<16x48xf32>) outs(%c : memref<16x48xf32>) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.maximumf %x, %zero : f32
    linalg.yield %0 : f32
  }
  return
}

// CHECK: product_is_seen agrees
func.func @product_is_seen(
    %a: memref<16x32xf16>, %b: memref<32x48xf16>, %c: memref<16x48xf32>, %y: memref<16x48xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<16x48xf32>)
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32{{$}}}}
  linalg.matmul ins(%a, %b : memref<16x32xf16>, memref<32x48xf16>)
      outs(%c : memref<16x48xf32>)
  // expected-remark@below {{for elementwise op=relu}}
  linalg.generic #unary ins(%c : memref<16x48xf32>) outs(%y : memref<16x48xf32>) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.maximumf %x, %zero : f32
    linalg.yield %0 : f32
  }
  return
}

// CHECK: fill_is_seen agrees
func.func @fill_is_seen(
    %a: memref<16x32xf16>, %b: memref<32x48xf16>, %c: memref<16x48xf32>, %y: memref<16x48xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<16x48xf32>)
  memref.copy %c, %y : memref<16x48xf32> to memref<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 accumulate{{$}}}}
  linalg.matmul ins(%a, %b : memref<16x32xf16>, memref<32x48xf16>)
      outs(%c : memref<16x48xf32>)
  memref.copy %c, %y : memref<16x48xf32> to memref<16x48xf32>
  return
}

// CHECK: store_in_between agrees
func.func @store_in_between(%a: memref<16x32xf16>, %b: memref<32x48xf16>, %c: memref<16x48xf32>) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %i = arith.constant 3 : index
  linalg.fill ins(%zero : f32) outs(%c : memref<16x48xf32>)
  memref.store %one, %c[%i, %i] : memref<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 accumulate{{$}}}}
  linalg.matmul ins(%a, %b : memref<16x32xf16>, memref<32x48xf16>)
      outs(%c : memref<16x48xf32>)
  memref.store %one, %c[%i, %i] : memref<16x48xf32>
  // expected-remark@below {{for elementwise op=relu}}
  linalg.generic #unary ins(%c : memref<16x48xf32>) outs(%c : memref<16x48xf32>) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.maximumf %x, %zero : f32
    linalg.yield %0 : f32
  }
  return
}

// CHECK: accumulates_elsewhere agrees
func.func @accumulates_elsewhere(
    %a: memref<16x32xf16>, %b: memref<32x48xf16>, %c: memref<16x48xf32>, %y: memref<16x48xf32>) {
  %zero = arith.constant 0.0 : f32
  %p = memref.alloc() {alignment = 64} : memref<16x48xf32>
  memref.copy %c, %p : memref<16x48xf32> to memref<16x48xf32>
  // expected-remark-re@below {{for matmul m=16 n=48 k=32 f16 out=f32 accumulate{{$}}}}
  linalg.matmul ins(%a, %b : memref<16x32xf16>, memref<32x48xf16>)
      outs(%p : memref<16x48xf32>)
  // expected-remark@below {{for elementwise op=relu}}
  linalg.generic #unary ins(%p : memref<16x48xf32>) outs(%y : memref<16x48xf32>) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.maximumf %x, %zero : f32
    linalg.yield %0 : f32
  }
  return
}

// Fused, a workgroup would overwrite rows that another has yet to read.
// CHECK: overwrites_its_input agrees
func.func @overwrites_its_input(%a: memref<32x32xf16>, %b: memref<32x32xf16>) {
  %zero = arith.constant 0.0 : f32
  %p = memref.alloc() {alignment = 64} : memref<32x32xf32>
  linalg.fill ins(%zero : f32) outs(%p : memref<32x32xf32>)
  // expected-remark-re@below {{for matmul m=32 n=32 k=32 f16 out=f32{{$}}}}
  linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x32xf16>)
      outs(%p : memref<32x32xf32>)
  linalg.generic #unary ins(%p : memref<32x32xf32>) outs(%a : memref<32x32xf16>) {
  ^bb0(%x: f32, %out: f16):
    %0 = arith.truncf %x : f32 to f16
    linalg.yield %0 : f16
  }
  return
}
// CHECK: 11 launches
