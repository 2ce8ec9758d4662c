; RUN: opt -load-pass-plugin %build/lib/XetuneWorkarounds.so -passes=xetune-retype-bfloat -S %s \
; RUN:   | FileCheck %s --implicit-check-not=' bfloat'

; CHECK: select i1 %c, i16 %v, i16 16256
define void @f(ptr %p, i1 %c) {
  %v = load bfloat, ptr %p
  %w = select i1 %c, bfloat %v, bfloat 1.0
  store bfloat %w, ptr %p
  ret void
}
