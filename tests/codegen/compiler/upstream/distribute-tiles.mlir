// Each of these has an operation or a layout that does not reach lane level.
// RUN: split-file %s %t
// RUN: for gap in reduction reshape one-row scatter; do \
// RUN:   { %{stock-workgroup} %t/$gap.mlir || true; } | not grep -q gpu.binary || exit; \
// RUN: done

//--- reduction.mlir
#tile = #xegpu.layout<sg_layout = [1, 2], sg_data = [8, 16]>
#rows = #xegpu.slice<#tile, dims = [1]>
gpu.module @m {
  gpu.func @f(%x: f32, %y: memref<8xf32>) kernel {
    %values = vector.broadcast %x {layout_result_0 = #tile} : f32 to vector<8x32xf32>
    %zero = arith.constant {layout_result_0 = #rows} dense<0.0> : vector<8xf32>
    %sums = vector.multi_reduction <add>, %values, %zero {layout_result_0 = #rows} [1] : vector<8x32xf32> to vector<8xf32>
    %at = vector.step {layout_result_0 = #rows} : vector<8xindex>
    %all = arith.constant {layout_result_0 = #rows} dense<true> : vector<8xi1>
    xegpu.store %sums, %y[%at], %all <{layout = #rows}> : vector<8xf32>, memref<8xf32>, vector<8xindex>, vector<8xi1>
    gpu.return
  }
}

//--- reshape.mlir
#blocks = #xegpu.layout<sg_layout = [1, 1, 2], sg_data = [2, 32, 16], inst_data = [1, 8, 16]>
#scales = #xegpu.layout<sg_layout = [1, 2], sg_data = [2, 16], inst_data = [2, 16]>
#column = #xegpu.layout<sg_layout = [1, 1, 2], sg_data = [2, 1, 16], inst_data = [1, 1, 16]>
#tile = #xegpu.layout<sg_layout = [1, 2], sg_data = [64, 16], inst_data = [8, 16]>
gpu.module @m {
  gpu.func @f(%x: memref<2x32xf32>, %y: memref<64x32xf32>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<2x32xf32> -> !xegpu.tensor_desc<2x32xf32, #scales>
    %scales = xegpu.load_nd %from[0, 0] <{layout = #scales}> : !xegpu.tensor_desc<2x32xf32, #scales> -> vector<2x32xf32>
    %expanded = vector.shape_cast %scales {layout_result_0 = #column} : vector<2x32xf32> to vector<2x1x32xf32>
    %spread = vector.broadcast %expanded {layout_result_0 = #blocks} : vector<2x1x32xf32> to vector<2x32x32xf32>
    %collapsed = vector.shape_cast %spread {layout_result_0 = #tile} : vector<2x32x32xf32> to vector<64x32xf32>
    %to = xegpu.create_nd_tdesc %y : memref<64x32xf32> -> !xegpu.tensor_desc<64x32xf32, #tile>
    xegpu.store_nd %collapsed, %to[0, 0] <{layout = #tile}> : vector<64x32xf32>, !xegpu.tensor_desc<64x32xf32, #tile>
    gpu.return
  }
}

//--- one-row.mlir
#row = #xegpu.layout<sg_layout = [1, 1], sg_data = [2, 16], inst_data = [1, 16]>
gpu.module @m {
  gpu.func @f(%x: memref<16x16xf32>) kernel {
    %at = xegpu.create_nd_tdesc %x : memref<16x16xf32> -> !xegpu.tensor_desc<2x16xf32, #row>
    %row = xegpu.load_nd %at[0, 0] <{layout = #row}> : !xegpu.tensor_desc<2x16xf32, #row> -> vector<2x16xf32>
    %negated = arith.negf %row {layout_result_0 = #row} : vector<2x16xf32>
    xegpu.store_nd %negated, %at[2, 0] <{layout = #row}> : vector<2x16xf32>, !xegpu.tensor_desc<2x16xf32, #row>
    gpu.return
  }
}

//--- scatter.mlir
#tile = #xegpu.layout<sg_layout = [1, 1], sg_data = [2, 16], inst_data = [2, 16]>
gpu.module @m {
  gpu.func @f(%y: memref<32xf32>, %x: f32, %at: index) kernel {
    %values = vector.broadcast %x {layout_result_0 = #tile} : f32 to vector<2x16xf32>
    %offsets = vector.broadcast %at {layout_result_0 = #tile} : index to vector<2x16xindex>
    %mask = arith.constant {layout_result_0 = #tile} dense<true> : vector<2x16xi1>
    xegpu.store %values, %y[%offsets], %mask <{layout = #tile}> : vector<2x16xf32>, memref<32xf32>, vector<2x16xindex>, vector<2x16xi1>
    gpu.return
  }
}
