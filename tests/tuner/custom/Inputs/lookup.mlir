// Y[i] = table[index[i]].
!Table = memref<700xbf16>
!Index = memref<512xi32>
!Y = memref<512xbf16>
gpu.module @m {
  gpu.func @lookup(%table: !Table, %index: !Index, %Y: !Y) kernel {
    %i = gpu.global_id x
    %word = memref.load %index[%i] : !Index
    %row = arith.index_cast %word : i32 to index
    %y = memref.load %table[%row] : !Table
    memref.store %y, %Y[%i] : !Y
    gpu.return
  }
}

func.func @plain(%table: !Table, %index: !Index, %Y: !Y) {
  affine.for %i = 0 to 512 {
    %entry = affine.load %index[%i] : !Index
    %at = arith.index_cast %entry : i32 to index
    %y = memref.load %table[%at] : !Table
    affine.store %y, %Y[%i] : !Y
  }
  return
}
