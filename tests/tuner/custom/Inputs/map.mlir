// Y = X + Z, one element for each lane. Tests edit the lines that define %y.
!e = f32
!T = memref<1024x!e>
gpu.module @m {
  gpu.func @map(%X: !T, %Z: !T, %Y: !T) kernel {
    %i = gpu.global_id x
    %x = memref.load %X[%i] : !T
    %z = memref.load %Z[%i] : !T
    %y = arith.addf %x, %z : !e // KERNEL
    memref.store %y, %Y[%i] : !T
    gpu.return
  }
}

func.func @plain(%X: !T, %Z: !T, %Y: !T) {
  affine.for %i = 0 to 1024 {
    %x = affine.load %X[%i] : !T
    %z = affine.load %Z[%i] : !T
    %y = arith.addf %x, %z : !e // REFERENCE
    affine.store %y, %Y[%i] : !T
  }
  return
}
