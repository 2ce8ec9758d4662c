; RUN: opt -load-pass-plugin %build/lib/XetuneWorkarounds.so -passes=xetune-rename-builtins -S %s | FileCheck %s

; CHECK: @_Z40intel_sub_group_2d_block_read_8b_8r32x1cPU3AS1viiiDv2_iPt(
declare void @_Z40intel_sub_group_2d_block_read_8b_8r32x1cPU3AS1viiiDv2_iPh()
; CHECK: @_Z40intel_sub_group_2d_block_read_8b_8r16x4cPU3AS1viiiDv2_iPh(
declare void @_Z40intel_sub_group_2d_block_read_8b_8r16x4cPU3AS1viiiDv2_iPh()
