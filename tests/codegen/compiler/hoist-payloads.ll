; RUN: opt -load-pass-plugin %build/lib/XetuneWorkarounds.so -passes=xetune-hoist-payloads -S %s \
; RUN:   | FileCheck %s

; CHECK:      [[PAYLOAD:%.*]] = call spir_func ptr @{{.*}}createBlock2DAddressPayload(i64 %{{.*}}, i32 255, i32 63, i32 511, i32 0, i32 %row, i32 32, i32 8, i32 1)
; CHECK:      loop:
; CHECK:      PayloadBlockX(ptr [[PAYLOAD]], i32 %k)
; CHECK-NEXT: ap_prefetch_u16_m8k32v1(ptr [[PAYLOAD]], i32 0, i32 0, i32 4)
; A matrix that changes keeps its prefetch.
; CHECK:      2d_block_prefetch{{.*}}, i32 256, i32 %k, i32 512,
define void @f(ptr addrspace(1) %base, i32 %row) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 32, %entry ], [ %next, %loop ]
  %x = insertelement <2 x i32> poison, i32 %k, i32 0
  %at = insertelement <2 x i32> %x, i32 %row, i32 1
  call void @_Z45intel_sub_group_2d_block_prefetch_16b_8r16x2cPU3AS1viiiDv2_i(ptr addrspace(1) %base, i32 256, i32 64, i32 512, <2 x i32> %at)
  call void @_Z45intel_sub_group_2d_block_prefetch_16b_8r16x2cPU3AS1viiiDv2_i(ptr addrspace(1) %base, i32 256, i32 %k, i32 512, <2 x i32> %at)
  %next = add i32 %k, 32
  %more = icmp ult i32 %next, 128
  br i1 %more, label %loop, label %end
end:
  ret void
}

declare void @_Z45intel_sub_group_2d_block_prefetch_16b_8r16x2cPU3AS1viiiDv2_i(ptr addrspace(1), i32, i32, i32, <2 x i32>)

; A load's row is hidden before the loop, and keeps its constant.
; CHECK-LABEL: @g
; CHECK:      [[HIDDEN:%.*]] = xor i32 %row,
; CHECK-NEXT: [[ROW:%.*]] = add i32 [[HIDDEN]], 32
; CHECK:      loop:
; CHECK:      insertelement <2 x i32> %at, i32 [[ROW]], i64 1
define void @g(ptr addrspace(1) %base, i32 %row, ptr %to) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %below = add i32 %row, 32
  %x = insertelement <2 x i32> poison, i32 %k, i32 0
  %at = insertelement <2 x i32> %x, i32 %below, i32 1
  call void @_Z41intel_sub_group_2d_block_read_16b_8r16x2cPU3AS1viiiDv2_iPt(ptr addrspace(1) %base, i32 256, i32 64, i32 512, <2 x i32> %at, ptr %to)
  %next = add i32 %k, 32
  %more = icmp ult i32 %next, 128
  br i1 %more, label %loop, label %end
end:
  ret void
}

declare void @_Z41intel_sub_group_2d_block_read_16b_8r16x2cPU3AS1viiiDv2_iPt(ptr addrspace(1), i32, i32, i32, <2 x i32>, ptr)
