// Why some kernels start at lane level, as docs/lowering.md lists them. When one
// of these runs stops failing, upstream has closed that gap.
// RUN: split-file %s %t
// DEFINE: %{lower} = mlir-opt --load-pass-plugin=%build/lib/XetuneWorkarounds.so \
// DEFINE:   --pass-pipeline='builtin.module(gpu.module(xegpu-wg-to-sg-distribute,xegpu-blocking,canonicalize,xegpu-propagate-layout{layout-kind=lane},xegpu-subgroup-distribute,xetune-check-distributed))'
// RUN: not %{lower} %t/mask.mlir 2>&1 | grep 'could not be distributed to lanes'
// RUN: not %{lower} %t/reduction.mlir 2>&1 | grep "failed to legalize operation 'vector.multi_reduction'"
// RUN: not %{lower} %t/reshape.mlir 2>&1 | grep "failed to legalize operation 'vector.shape_cast'"
// RUN: not %{lower} %t/one-row.mlir 2>&1 | grep 'Could not find layout attribute .* vector.shape_cast'
// RUN: not %{lower} %t/scatter.mlir 2>&1 | grep "'xegpu.store' op could not be distributed to lanes"

//--- mask.mlir
#tile = #xegpu.layout<sg_layout = [2, 1], sg_data = [8, 16], inst_data = [8, 16]>
gpu.module @m [#xevm.target<chip = "bmg">] {
  gpu.func @f(%y: memref<16x16xf32>, %columns: index) kernel {
    %rows = arith.constant 16 : index
    %inside = vector.create_mask %rows, %columns {layout_result_0 = #tile} : vector<16x16xi1>
    %values = arith.uitofp %inside {layout_result_0 = #tile} : vector<16x16xi1> to vector<16x16xf32>
    %to = xegpu.create_nd_tdesc %y : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32, #tile>
    xegpu.store_nd %values, %to[0, 0] <{layout = #tile}> : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32, #tile>
    gpu.return
  }
}

//--- reduction.mlir
#tile = #xegpu.layout<sg_layout = [1, 2], sg_data = [8, 16]>
#rows = #xegpu.slice<#tile, dims = [1]>
gpu.module @m [#xevm.target<chip = "bmg">] {
  gpu.func @f(%x: f32) kernel {
    %values = vector.broadcast %x {layout_result_0 = #tile} : f32 to vector<8x32xf32>
    %zero = arith.constant {layout_result_0 = #rows} dense<0.0> : vector<8xf32>
    %sums = vector.multi_reduction <add>, %values, %zero {layout_result_0 = #rows} [1] : vector<8x32xf32> to vector<8xf32>
    gpu.return
  }
}

//--- reshape.mlir
#blocks = #xegpu.layout<sg_layout = [1, 1, 2], sg_data = [2, 32, 16], inst_data = [1, 8, 16]>
#scales = #xegpu.layout<sg_layout = [1, 2], sg_data = [2, 16], inst_data = [2, 16]>
#column = #xegpu.layout<sg_layout = [1, 1, 2], sg_data = [2, 1, 16], inst_data = [1, 1, 16]>
#tile = #xegpu.layout<sg_layout = [1, 2], sg_data = [64, 16], inst_data = [8, 16]>
gpu.module @m [#xevm.target<chip = "bmg">] {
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
gpu.module @m [#xevm.target<chip = "bmg">] {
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
gpu.module @m [#xevm.target<chip = "bmg">] {
  gpu.func @f(%y: memref<32xf32>, %x: f32, %at: index) kernel {
    %values = vector.broadcast %x {layout_result_0 = #tile} : f32 to vector<2x16xf32>
    %offsets = vector.broadcast %at {layout_result_0 = #tile} : index to vector<2x16xindex>
    %mask = arith.constant {layout_result_0 = #tile} dense<true> : vector<2x16xi1>
    xegpu.store %values, %y[%offsets], %mask <{chunk_size = 1, layout = #tile}> : vector<2x16xf32>, memref<32xf32>, vector<2x16xindex>, vector<2x16xi1>
    gpu.return
  }
}
