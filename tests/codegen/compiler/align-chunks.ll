; RUN: opt -load-pass-plugin %build/lib/XetuneWorkarounds.so -passes=xetune-align-chunks -S %s \
; RUN:   | FileCheck %s

; CHECK: load <4 x half>, ptr addrspace(1) %p, align 4
; CHECK: store <4 x half> %v, ptr %private, align 8
define void @f(ptr addrspace(1) %p, ptr %private) {
  %v = load <4 x half>, ptr addrspace(1) %p, align 8
  store <4 x half> %v, ptr %private, align 8
  ret void
}
