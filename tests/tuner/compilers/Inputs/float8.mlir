// Widens one 8-bit float, and rounds to the other. Each lane has a row of 16.
!X = memref<64x16xf8E4M3FN>
!Y = memref<64x16xf16>
!Z = memref<64x16xf8E5M2>

gpu.module @m {
  gpu.func @convert(%X: !X, %Y: !Y, %Z: !Z) kernel {
    %c0 = arith.constant 0 : index
    %row = gpu.global_id x
    %x = vector.load %X[%row, %c0] : !X, vector<16xf8E4M3FN>
    %y = arith.extf %x : vector<16xf8E4M3FN> to vector<16xf16>
    %z = arith.truncf %y : vector<16xf16> to vector<16xf8E5M2>
    vector.store %y, %Y[%row, %c0] : !Y, vector<16xf16>
    vector.store %z, %Z[%row, %c0] : !Z, vector<16xf8E5M2>
    gpu.return
  }
}

func.func @plain(%X: !X, %Y: !Y, %Z: !Z) {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 16 {
      %x = affine.load %X[%i, %j] : !X
      %y = arith.extf %x : f8E4M3FN to f16
      %z = arith.truncf %y : f16 to f8E5M2
      affine.store %y, %Y[%i, %j] : !Y
      affine.store %z, %Z[%i, %j] : !Z
    }
  }
  return
}
