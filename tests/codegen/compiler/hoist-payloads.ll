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
