#sizes = array<i32: 8, 0x10>
#l = #xegpu.layout<sg_layout = [${wg}, 1], sg_data = #sizes>
!t = memref<${n}xf32>
gpu.module @m [#xevm.target<chip = "b\6Dg\"">] attributes {a} { gpu.func @k() -> () {} }
func.func @f(%x: !t) { // "link" =
  %k = transform.tune.knob<"wg"> options = [16 : i32, 32] -> !transform.param<i64>
}
