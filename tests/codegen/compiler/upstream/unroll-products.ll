; The back end drops a hint to unroll.
; RUN: llc -O0 -mtriple=spirv64 %s -o - | FileCheck %s --implicit-check-not=OpLoop
; CHECK: OpBranchConditional

define spir_kernel void @f(ptr addrspace(1) %y) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr addrspace(1) %y
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 64
  br i1 %more, label %loop, label %end, !llvm.loop !0
end:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 4}
