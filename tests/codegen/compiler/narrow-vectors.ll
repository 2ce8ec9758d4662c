; RUN: opt -load-pass-plugin %build/lib/XetuneWorkarounds.so -passes=xetune-narrow-vectors -S %s \
; RUN:   | FileCheck %s --implicit-check-not={bfloat,'<32 x'}

; CHECK-LABEL: @slice
; CHECK-NEXT: %[[AT:.*]] = getelementptr i16, ptr %p, i64 8
; CHECK-NEXT: %[[PART:.*]] = load <4 x i16>, ptr %[[AT]]
; CHECK-NEXT: store i16 0, ptr %p
; CHECK-NEXT: ret <4 x i16> %[[PART]]
define <4 x i16> @slice(ptr %p) {
  %all = load <32 x i16>, ptr %p
  store i16 0, ptr %p
  %typed = bitcast <32 x i16> %all to <32 x bfloat>
  %part = shufflevector <32 x bfloat> %typed, <32 x bfloat> poison, <4 x i32> <i32 8, i32 9, i32 10, i32 11>
  %bits = bitcast <4 x bfloat> %part to <4 x i16>
  ret <4 x i16> %bits
}

; CHECK-LABEL: @gathered
; CHECK: %[[LOW:.*]] = zext i16 %a to i32
; CHECK: %[[WIDE:.*]] = zext i16 %b to i32
; CHECK: %[[HIGH:.*]] = shl i32 %[[WIDE]], 16
; CHECK: or i32 %[[LOW]], %[[HIGH]]
define <16 x i32> @gathered(i16 %a, i16 %b) {
  %one = insertelement <32 x i16> zeroinitializer, i16 %a, i32 0
  %two = insertelement <32 x i16> %one, i16 %b, i32 1
  %words = bitcast <32 x i16> %two to <16 x i32>
  ret <16 x i32> %words
}
