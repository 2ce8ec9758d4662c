// C += A B in one workgroup of 2 x 2 subgroups, with a knob for each mistake.
#load = #xegpu.layout<sg_layout = [2, 2], sg_data = [8, ${a_k}], inst_data = [8, ${load_k}]>
#a = #xegpu.layout<sg_layout = [2, 2], sg_data = [8, ${a_k}], inst_data = [8, 16]>
#b = #xegpu.layout<sg_layout = [2, 2], sg_data = [${a_k}, 32], inst_data = [16, 16]>
#c = #xegpu.layout<sg_layout = [2, 2], sg_data = [8, 32], inst_data = [8, 16]>
#start = #xegpu.layout<sg_layout = [2, 2], sg_data = [8, 32], inst_data = [8, 16], order = [${1 - turned}, ${turned}]>
!A = memref<16x${k}xf16>
!B = memref<${k}x64xf16>
!C = memref<16x64xf32>
!c = vector<16x64xf32>
gpu.module @m {
  gpu.func @gemm(%A: !A, %B: !B, %C: !C) kernel {
    %c0 = arith.constant 0 : index
    %step = arith.constant ${step} : index
    %k = arith.constant ${k} : index
    %as = xegpu.create_nd_tdesc %A : !A -> !xegpu.tensor_desc<16x32xf16, #load>
    %bs = xegpu.create_nd_tdesc %B : !B -> !xegpu.tensor_desc<32x64xf16, #b>
    %old = xegpu.create_nd_tdesc %C : !C -> !xegpu.tensor_desc<16x64xf32, #start>
    %new = xegpu.create_nd_tdesc %C : !C -> !xegpu.tensor_desc<16x64xf32, #c>
    %start = xegpu.load_nd %old[%c0, %c0] <{layout = #start}> : !xegpu.tensor_desc<16x64xf32, #start> -> !c
    %sum, %end = scf.while (%c = %start, %at = %c0) : (!c, index) -> (!c, index) {
      %more = arith.cmpi slt, %at, %k : index
      scf.condition(%more) %c, %at : !c, index
    } do {
    ^turn(%c: !c, %at: index):
      %wide = xegpu.load_nd %as[%c0, %at] <{layout = #load}> : !xegpu.tensor_desc<16x32xf16, #load> -> vector<16x32xf16>
      %a = xegpu.convert_layout %wide <{input_layout = #load, target_layout = #a}> : vector<16x32xf16>
      %b = xegpu.load_nd %bs[%at, %c0] <{layout = #b}> : !xegpu.tensor_desc<32x64xf16, #b> -> vector<32x64xf16>
      %d = xegpu.dpas %a, %b, %c {layout_a = #a, layout_b = #b, layout_cd = #c, layout_result_0 = #c} : vector<16x32xf16>, vector<32x64xf16>, !c -> !c
      %next = arith.addi %at, %step : index
      scf.yield %d, %next : !c, index
    } attributes {layout_result_0 = #c}
    xegpu.store_nd %sum, %new[%c0, %c0] <{layout = #c}> : !c, !xegpu.tensor_desc<16x64xf32, #c>
    gpu.return
  }
}

func.func @plain(%A: !A, %B: !B, %C: !C) {
  linalg.matmul ins(%A, %B : !A, !B) outs(%C : !C)
  return
}
