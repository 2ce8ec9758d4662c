// Upstream's pipeline has no lowering for gpu.subgroup_reduce, nor for a
// multi_reduction at lane level, and LLVM's vector reductions come out of the
// SPIR-V back end with NaN dropped. This pass spells all three out.
//
// Upstream: `GPUToLLVMSPVConversionPass::runOnOperation` in GPUToLLVMSPV.cpp
// has no pattern for the first, and `buildLowerToXeVMPassPipeline` in
// GPUToXeVMPipeline.cpp no pass for the second. The NaN is
// https://github.com/llvm/llvm-project/issues/225665
#include "codegen/compiler/passes/Passes.h"
#include "space/Layout.h"

#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace xetune {

LogicalResult expandReductions(gpu::GPUModuleOp module) {
  SmallVector<Operation *> reductions;
  module.walk([&](Operation *op) {
    if (isa<gpu::SubgroupReduceOp, vector::MultiDimReductionOp,
            vector::ReductionOp>(op))
      reductions.push_back(op);
  });
  if (reductions.empty())
    return success();

  constexpr unsigned kWidestShuffle = 64;
  RewritePatternSet patterns(module.getContext());
  populateGpuBreakDownSubgroupReducePatterns(patterns);
  for (unsigned bits : {32U, kWidestShuffle}) {
    PatternBenefit narrowFirst = kWidestShuffle / bits;
    populateGpuLowerSubgroupReduceToShufflePatterns(patterns, kLanes, bits,
                                                    narrowFirst);
    populateGpuLowerClusteredSubgroupReduceToShufflePatterns(patterns, kLanes,
                                                             bits, narrowFirst);
  }
  vector::populateVectorMultiReductionLoweringPatterns(
      patterns, vector::VectorMultiReductionLowering::InnerReduction);
  vector::populateBreakDownVectorReductionPatterns(patterns, UINT_MAX);
  return applyPatternsGreedily(module, std::move(patterns));
}

} // namespace xetune
