// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-sink-elementwise))' | FileCheck %s

gpu.module @m {
  // CHECK: arith.negf %arg0
  // CHECK-NEXT: math.exp
  // CHECK-NEXT: xegpu.store_nd
  // CHECK-NEXT: arith.negf %arg1
  // CHECK-NEXT: math.exp
  // CHECK-NEXT: xegpu.store_nd
  func.func @f(%a: vector<8xf32>, %b: vector<8xf32>, %to: !xegpu.tensor_desc<8x16xf32>) {
    %0 = arith.negf %a : vector<8xf32>
    %1 = arith.negf %b : vector<8xf32>
    %2 = math.exp %0 : vector<8xf32>
    %3 = math.exp %1 : vector<8xf32>
    xegpu.store_nd %2, %to[0, 0] : vector<8xf32>, !xegpu.tensor_desc<8x16xf32>
    xegpu.store_nd %3, %to[8, 0] : vector<8xf32>, !xegpu.tensor_desc<8x16xf32>
    return
  }
}
