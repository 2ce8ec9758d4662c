; RUN: opt -load-pass-plugin %build/lib/XetuneWorkarounds.so -passes=xetune-unroll-products -S %s \
; RUN:   | FileCheck %s

; CHECK:         get_group_id
; CHECK:         [[END:%.*]] = add i32 64, %
; CHECK-COUNT-4: call {{.*}}matrix_mad
; CHECK-NOT:     call {{.*}}matrix_mad
; CHECK:         icmp {{.*}}, [[END]]
; CHECK-NEXT:    br i1 {{.*}}, label %body, label %end
define float @f(i16 %a, <8 x i32> %b) {
entry:
  br label %test
test:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi float [ 0.0, %entry ], [ %more, %body ]
  %goes = icmp slt i32 %k, 64
  br i1 %goes, label %body, label %end
body:
  %more = call float @_Z38intel_sub_group_f16_f16_matrix_mad_k16sDv8_if(i16 %a, <8 x i32> %b, float %sum)
  %next = add i32 %k, 1
  br label %test
end:
  ret float %sum
}

declare float @_Z38intel_sub_group_f16_f16_matrix_mad_k16sDv8_if(i16, <8 x i32>, float)
