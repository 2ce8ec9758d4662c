// Upstream's lane distribution handles scf.for and scf.if, but not scf.while.
// This pass turns a while loop that only counts into a for loop.
//
// Upstream: `XeGPUSubgroupDistributePass::runOnOperation` in
// XeGPUSubgroupDistribute.cpp has no pattern for it.
#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"

using namespace mlir;

namespace xetune {

LogicalResult upliftWhile(gpu::GPUModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](scf::WhileOp loop) {
    rewriter.setInsertionPoint(loop);
    // Any other loop is left for CheckDistributed to report.
    (void)scf::upliftWhileToForLoop(rewriter, loop);
  });
  return success();
}

} // namespace xetune
