// RUN: mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(gpu.module(xetune-distribute-tiles,cse))' | FileCheck %s

// Each lane loads one chunk of each of its two rows. The sums meet across lanes, and then in SLM.
// CHECK-LABEL: @sums
// CHECK-COUNT-2: xegpu.load {{.*}} -> vector<2xf32>
// CHECK-NOT: xegpu.load
// CHECK-COUNT-2: gpu.subgroup_reduce add
// CHECK: memref.alloca() : memref<8xf32, 3>
// CHECK: gpu.barrier
// CHECK: memref.load
// CHECK: xegpu.store {{.*}} : f32, i64, index, i1
#tile = #xegpu.layout<sg_layout = [1, 4], sg_data = [2, 32], lane_layout = [1, 16], lane_data = [1, 2]>
gpu.module @m {
  gpu.func @sums(%x: i64, %y: i64) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %flat = vector.step : vector<256xindex>
    %offsets = vector.shape_cast %flat : vector<256xindex> to vector<2x128xindex>
    %all = arith.constant dense<true> : vector<2x128xi1>
    %tile = xegpu.load %x[%offsets], %all <{layout = #tile}> {contiguity = 2} : i64, vector<2x128xindex>, vector<2x128xi1> -> vector<2x128xf32>
    %zero = arith.constant dense<0.0> : vector<2xf32>
    %sums = vector.multi_reduction <add>, %tile, %zero [1] : vector<2x128xf32> to vector<2xf32>
    %rows = vector.step : vector<2xindex>
    %both = arith.constant dense<true> : vector<2xi1>
    xegpu.store %sums, %y[%rows], %both <{layout = #xegpu.slice<#tile, dims = [1]>}> : vector<2xf32>, i64, vector<2xindex>, vector<2xi1>
    gpu.return
  }
}

// -----

// A reshape cannot hand elements to other lanes.
#wide = #xegpu.layout<sg_layout = [1, 2], sg_data = [8, 16]>
#tall = #xegpu.layout<sg_layout = [2, 1], sg_data = [8, 16]>
gpu.module @m {
  gpu.func @moves(%x: memref<64x64xf32>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<64x64xf32> -> !xegpu.tensor_desc<8x32xf32, #wide>
    // expected-error @below {{would have to move to another lane}}
    %tile = xegpu.load_nd %from[0, 0] <{layout = #wide}> : !xegpu.tensor_desc<8x32xf32, #wide> -> vector<8x32xf32>
    %moved = vector.shape_cast %tile : vector<8x32xf32> to vector<16x16xf32>
    %to = xegpu.create_nd_tdesc %x : memref<64x64xf32> -> !xegpu.tensor_desc<16x16xf32, #tall>
    xegpu.store_nd %moved, %to[16, 0] <{layout = #tall}> : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32, #tall>
    gpu.return
  }
}
