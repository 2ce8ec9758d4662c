// The gated half of a Llama-style MLP in one kernel: Y = silu(X G) * (X U).
// swiglu.yaml gives the sizes and the knobs.

// The subgroups form a grid over Y. Each has all of a step's K.
#x = #xegpu.layout<sg_layout = [${wg_m / sg_m}, ${wg_n / sg_n}], sg_data = [${sg_m}, ${k_tile}], inst_data = [8, 16]>
#w = #xegpu.layout<sg_layout = [${wg_m / sg_m}, ${wg_n / sg_n}], sg_data = [${k_tile}, ${sg_n}], inst_data = [16, 16]>
#y = #xegpu.layout<sg_layout = [${wg_m / sg_m}, ${wg_n / sg_n}], sg_data = [${sg_m}, ${sg_n}], inst_data = [8, 16]>
// Loads are larger than a dpas's operands.
#load_x = #xegpu.layout<sg_layout = [${wg_m / sg_m}, ${wg_n / sg_n}], sg_data = [${sg_m}, ${k_tile}], inst_data = [${sg_m}, ${min(k_tile, 32)}]>
#load_w = #xegpu.layout<sg_layout = [${wg_m / sg_m}, ${wg_n / sg_n}], sg_data = [${k_tile}, ${sg_n}], inst_data = [${min(k_tile, 32)}, ${sg_n}]>
#cached = #xegpu.cache_hint<cached>

!X = memref<${m}x${k}xf16>
!W = memref<${k}x${n}xf16>
!Y = memref<${m}x${n}xf16>
!x_block = !xegpu.tensor_desc<${wg_m}x${k_tile}xf16, #load_x>
!w_block = !xegpu.tensor_desc<${k_tile}x${wg_n}xf16, #load_w>
!y_block = !xegpu.tensor_desc<${wg_m}x${wg_n}xf16, #y>
!x = vector<${wg_m}x${k_tile}xf16>
!w = vector<${k_tile}x${wg_n}xf16>
!y = vector<${wg_m}x${wg_n}xf16>
!sum = vector<${wg_m}x${wg_n}xf32>

gpu.module @kernels {
  gpu.func @swiglu(%X: !X, %G: !W, %U: !W, %Y: !Y) kernel {
    %c0 = arith.constant 0 : index
    %k = arith.constant ${k} : index
    %k_tile = arith.constant ${k_tile} : index
    %wg_m = arith.constant ${wg_m} : index
    %wg_n = arith.constant ${wg_n} : index
    %across = gpu.block_id x
    %down = gpu.block_id y
    %row = arith.muli %down, %wg_m : index
    %column = arith.muli %across, %wg_n : index
    %xs = xegpu.create_nd_tdesc %X : !X -> !x_block
    %gs = xegpu.create_nd_tdesc %G : !W -> !w_block
    %us = xegpu.create_nd_tdesc %U : !W -> !w_block
    %ys = xegpu.create_nd_tdesc %Y : !Y -> !y_block

    %zero = arith.constant {layout_result_0 = #y} dense<0.0> : !sum
    %gate, %up = scf.for %at = %c0 to %k step %k_tile iter_args(%g_sum = %zero, %u_sum = %zero) -> (!sum, !sum) {
      %x0 = xegpu.load_nd %xs[%row, %at] <{layout = #load_x, l1_hint = #cached, l3_hint = #cached}> : !x_block -> !x
      %g0 = xegpu.load_nd %gs[%at, %column] <{layout = #load_w, l1_hint = #cached, l3_hint = #cached}> : !w_block -> !w
      %u0 = xegpu.load_nd %us[%at, %column] <{layout = #load_w, l1_hint = #cached, l3_hint = #cached}> : !w_block -> !w
      %x = xegpu.convert_layout %x0 <{input_layout = #load_x, target_layout = #x}> : !x
      %g = xegpu.convert_layout %g0 <{input_layout = #load_w, target_layout = #w}> : !w
      %u = xegpu.convert_layout %u0 <{input_layout = #load_w, target_layout = #w}> : !w
      %g_next = xegpu.dpas %x, %g, %g_sum {layout_a = #x, layout_b = #w, layout_cd = #y, layout_result_0 = #y} : !x, !w, !sum -> !sum
      %u_next = xegpu.dpas %x, %u, %u_sum {layout_a = #x, layout_b = #w, layout_cd = #y, layout_result_0 = #y} : !x, !w, !sum -> !sum
      scf.yield %g_next, %u_next : !sum, !sum
    } {layout_result_0 = #y, layout_result_1 = #y}

    %one = arith.constant {layout_result_0 = #y} dense<1.0> : !sum
    %minus = arith.negf %gate {layout_result_0 = #y} : !sum
    %exp = math.exp %minus {layout_result_0 = #y} : !sum
    %divisor = arith.addf %exp, %one {layout_result_0 = #y} : !sum
    %silu = arith.divf %gate, %divisor {layout_result_0 = #y} : !sum
    %product = arith.mulf %silu, %up {layout_result_0 = #y} : !sum
    %y = arith.truncf %product {layout_result_0 = #y} : !sum to !y
    xegpu.store_nd %y, %ys[%row, %column] <{layout = #y}> : !y, !y_block
    gpu.return
  }
}

!input = tensor<${m}x${k}xf16>
!weight = tensor<${k}x${n}xf16>
!wide = tensor<${m}x${n}xf32>
!output = tensor<${m}x${n}xf16>

func.func @plain(%X: !input, %G: !weight, %U: !weight) -> !output {
  %zero = arith.constant dense<0.0> : !wide
  %one = arith.constant dense<1.0> : !wide
  %gate = linalg.matmul ins(%X, %G : !input, !weight) outs(%zero : !wide) -> !wide
  %up = linalg.matmul ins(%X, %U : !input, !weight) outs(%zero : !wide) -> !wide
  %minus = arith.negf %gate : !wide
  %exp = math.exp %minus : !wide
  %divisor = arith.addf %exp, %one : !wide
  %silu = arith.divf %gate, %divisor : !wide
  %product = arith.mulf %silu, %up : !wide
  %Y = arith.truncf %product : !wide to !output
  return %Y : !output
}
