// Divides each row by its norm, with one subgroup for a row.
!T = memref<${m}x${n}xbf16>
gpu.module @m {
  gpu.func @normalize(%X: !T, %Y: !T) kernel {
    %n = arith.constant ${n} : index
    %lanes = arith.constant 16 : index
    %zero = arith.constant 0.0 : f32
    %row = gpu.block_id x
    %lane = gpu.lane_id
    %own = scf.for %at = %lane to %n step %lanes iter_args(%sum = %zero) -> f32 {
      %narrow = memref.load %X[%row, %at] : !T
      %x = arith.extf %narrow : bf16 to f32
      %next = math.fma %x, %x, %sum : f32
      scf.yield %next : f32
    }
    %squares = gpu.subgroup_reduce add %own : (f32) -> f32
    %norm = math.sqrt %squares : f32
    scf.for %at = %lane to %n step %lanes {
      %narrow = memref.load %X[%row, %at] : !T
      %x = arith.extf %narrow : bf16 to f32
      %wide = arith.divf %x, %norm : f32
      %y = arith.truncf %wide : f32 to bf16
      memref.store %y, %Y[%row, %at] : !T
    }
    gpu.return
  }
}

#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!rows = tensor<${m}x${n}xbf16>
!sums = tensor<${m}xf32>
func.func @plain(%X: !rows) -> !rows {
  %zeros = arith.constant dense<0.0> : !sums
  %squares = linalg.generic {indexing_maps = [#each, #row], iterator_types = ["parallel", "reduction"]} ins(%X : !rows) outs(%zeros : !sums) {
  ^bb0(%narrow: bf16, %sum: f32):
    %x = arith.extf %narrow : bf16 to f32
    %square = arith.mulf %x, %x : f32
    %added = arith.addf %sum, %square : f32
    linalg.yield %added : f32
  } -> !sums
  %empty = tensor.empty() : !rows
  %Y = linalg.generic {indexing_maps = [#each, #row, #each], iterator_types = ["parallel", "parallel"]} ins(%X, %squares : !rows, !sums) outs(%empty : !rows) {
  ^bb0(%narrow: bf16, %sum: f32, %unused: bf16):
    %x = arith.extf %narrow : bf16 to f32
    %inverse = math.rsqrt %sum : f32
    %scaled = arith.mulf %x, %inverse : f32
    %rounded = arith.truncf %scaled : f32 to bf16
    linalg.yield %rounded : bf16
  } -> !rows
  return %Y : !rows
}
