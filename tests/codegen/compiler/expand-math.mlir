// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-widen-bfloat,xetune-expand-math))' | FileCheck %s --implicit-check-not={math.erf,arith.truncf,arith.maximumf}

gpu.module @m {
  // CHECK: arith.cmpf ugt
  // CHECK: arith.bitcast {{.*}} : vector<8xi16> to vector<8xbf16>
  // CHECK: arith.sitofp {{.*}} to vector<8xf32>
  func.func @f(%x: vector<8xf32>, %i: vector<8xi32>) -> (vector<8xbf16>, vector<8xbf16>) {
    %e = math.erf %x : vector<8xf32>
    %m = arith.maximumf %e, %x : vector<8xf32>
    %t = arith.truncf %m : vector<8xf32> to vector<8xbf16>
    %c = arith.sitofp %i : vector<8xi32> to vector<8xbf16>
    return %t, %c : vector<8xbf16>, vector<8xbf16>
  }
}
