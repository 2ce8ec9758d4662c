// Takes a linalg.matmul to one launch of a workgroup-level XeGPU kernel, with
// stock MLIR 23. It has knobs of both kinds: transform.tune.knob operations, and
// placeholders, which may also be computed from those.
!op = !transform.any_op
!param = !transform.param<i64>

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %wg_m = transform.tune.knob<"wg_m"> options = [64, 128, 256] -> !param
    %wg_n = transform.tune.knob<"wg_n"> options = [64, 128, 256] -> !param
    %k_tile = transform.tune.knob<"k_tile"> options = [16, 32, 64] -> !param

    // One tile of C for each workgroup, and a loop over K.
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %grid = transform.structured.tile_using_forall %matmul tile_sizes [%wg_m, %wg_n]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op, !param, !param) -> (!op, !op)
    %step, %loop = transform.structured.tile_using_for %tile tile_sizes [0, 0, %k_tile]
        : (!op, !param) -> (!op, !op)

    // Vectors, with the accumulator kept in registers through the loop.
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %vectorized = transform.structured.vectorize_children_and_apply_patterns %function
        {fold_type_extensions_into_contract} : (!op) -> !op
    %loops = transform.structured.match ops{["scf.for"]} in %vectorized : (!op) -> !op
    transform.loop.hoist_loop_invariant_subsets %loops : !op
    transform.apply_patterns to %vectorized { transform.apply_patterns.canonicalization } : !op

    %buffers = transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %root
        {bufferize_function_boundaries = true} : (!op) -> !op
    %folded = transform.apply_registered_pass "fold-memref-alias-ops" to %buffers : (!op) -> !op
    transform.apply_cse to %folded : !op
    %clean = transform.apply_registered_pass "canonicalize" to %folded : (!op) -> !op

    // The launch, with 16 lanes for each subgroup.
    %host = transform.structured.match ops{["func.func"]} in %clean : (!op) -> !op
    %launch = transform.gpu.map_forall_to_blocks %host generate_gpu_launch : (!op) -> !op
    transform.xegpu.set_gpu_launch_threads %launch threads = [${wg_m / sg_m * wg_n / sg_n * 16}, 1, 1] : !op
    %plain = transform.apply_registered_pass "lower-affine" to %clean : (!op) -> !op
    %sunk = transform.apply_registered_pass "gpu-launch-sink-index-computations" to %plain : (!op) -> !op
    %outlined = transform.apply_registered_pass "gpu-kernel-outlining" to %sunk : (!op) -> !op
    %targeted = transform.apply_registered_pass "xevm-attach-target" with options = {"chip" = "bmg"}
        to %outlined : (!op) -> !op
    %xegpu = transform.apply_registered_pass "convert-vector-to-xegpu" to %targeted : (!op) -> !op

    // Layouts on the anchors. MLIR propagates them to everything else.
    %dpas = transform.structured.match ops{["xegpu.dpas"]} in %xegpu : (!op) -> !op
    transform.xegpu.set_anchor_layout %dpas index = 0
        sg_layout = [${wg_m / sg_m}, ${wg_n / sg_n}] sg_data = [${sg_m}, ${k_tile}] inst_data = [8, 16] : !op
    transform.xegpu.set_anchor_layout %dpas index = 1
        sg_layout = [${wg_m / sg_m}, ${wg_n / sg_n}] sg_data = [${k_tile}, ${sg_n}] inst_data = [16, 16] : !op
    transform.xegpu.set_anchor_layout %dpas index = 2
        sg_layout = [${wg_m / sg_m}, ${wg_n / sg_n}] sg_data = [${sg_m}, ${sg_n}] inst_data = [8, 16] : !op
    %store = transform.structured.match ops{["xegpu.store_nd"]} in %xegpu : (!op) -> !op
    transform.xegpu.set_anchor_layout %store
        sg_layout = [${wg_m / sg_m}, ${wg_n / sg_n}] sg_data = [${sg_m}, ${sg_n}] inst_data = [8, 16] : !op
    transform.yield
  }
}
