; SPIR-V has no vector of one element or of five, but the back end emits them.
; RUN: for length in 1 5; do \
; RUN:   sed "s/LENGTH/$length/g" %s | llc -O0 -mtriple=spirv64-unknown-unknown -filetype=obj -o %t.spv && \
; RUN:   not spirv-val %t.spv 2>&1 || exit; \
; RUN: done | FileCheck %s
; CHECK: Illegal number of components (1)
; CHECK: Illegal number of components (5)

define spir_kernel void @f(ptr addrspace(1) %p) {
  %x = load <LENGTH x float>, ptr addrspace(1) %p
  %sum = fadd <LENGTH x float> %x, %x
  store <LENGTH x float> %sum, ptr addrspace(1) %p
  ret void
}
