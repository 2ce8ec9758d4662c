; RUN: opt -load-pass-plugin %build/lib/XetuneWorkarounds.so -passes=xetune-split-odd-vectors -S %s \
; RUN:   | FileCheck %s --implicit-check-not='<5 x'

; CHECK-COUNT-5: load float
; CHECK-COUNT-5: fadd float
; CHECK: fmul <2 x float>
define <2 x float> @f(ptr %p) {
  %v = load <5 x float>, ptr %p
  %sum = fadd <5 x float> %v, %v
  %ends = shufflevector <5 x float> %sum, <5 x float> poison, <2 x i32> <i32 0, i32 4>
  %square = fmul <2 x float> %ends, %ends
  ret <2 x float> %square
}
