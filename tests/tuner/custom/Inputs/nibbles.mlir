// Y = W X, where each word of W packs eight unsigned weights, lowest first.
!W = memref<${n}x${k // 8}xi32>
!X = memref<${k // 8}x8xf16>
!Y = memref<${n}xf16>
gpu.module @m {
  gpu.func @product(%W: !W, %X: !X, %Y: !Y) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %words = arith.constant ${k // 8} : index
    %shifts = arith.constant dense<[0, 4, 8, 12, 16, 20, 24, 28]> : vector<8xi32>
    %mask = arith.constant dense<15> : vector<8xi32>
    %zero = arith.constant dense<0.0> : vector<8xf32>
    %row = gpu.global_id x
    %sums = scf.for %at = %c0 to %words step %c1 iter_args(%sum = %zero) -> vector<8xf32> {
      %word = memref.load %W[%row, %at] : !W
      %copies = vector.broadcast %word : i32 to vector<8xi32>
      %moved = arith.shrui %copies, %shifts : vector<8xi32>
      %codes = arith.andi %moved, %mask : vector<8xi32>
      %weights = arith.uitofp %codes : vector<8xi32> to vector<8xf32>
      %halves = vector.load %X[%at, %c0] : !X, vector<8xf16>
      %x = arith.extf %halves : vector<8xf16> to vector<8xf32>
      %next = math.fma %weights, %x, %sum : vector<8xf32>
      scf.yield %next : vector<8xf32>
    }
    %total = vector.reduction <add>, %sums : vector<8xf32> into f32
    %y = arith.truncf %total : f32 to f16
    memref.store %y, %Y[%row] : !Y
    gpu.return
  }
}

func.func @plain(%W: !W, %X: !X, %Y: !Y) {
  %zero = arith.constant 0.0 : f32
  %sixteen = arith.constant 16 : i32
  affine.for %row = 0 to ${n} {
    %total = affine.for %at = 0 to ${k // 8} iter_args(%outer = %zero) -> f32 {
      %word = affine.load %W[%row, %at] : !W
      %last:2 = affine.for %j = 0 to 8 iter_args(%sum = %outer, %rest = %word) -> (f32, i32) {
        %code = arith.remui %rest, %sixteen : i32
        %above = arith.divui %rest, %sixteen : i32
        %weight = arith.uitofp %code : i32 to f32
        %half = affine.load %X[%at, %j] : !X
        %x = arith.extf %half : f16 to f32
        %term = arith.mulf %weight, %x : f32
        %added = arith.addf %sum, %term : f32
        affine.yield %added, %above : f32, i32
      }
      affine.yield %last#0 : f32
    }
    %rounded = arith.truncf %total : f32 to f16
    affine.store %rounded, %Y[%row] : !Y
  }
  return
}
