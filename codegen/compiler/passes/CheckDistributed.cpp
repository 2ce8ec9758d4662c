// Upstream's lane distribution succeeds even when it leaves operations behind,
// and they surface later as an error about something else.
//
// Upstream: `XeGPUSubgroupDistributePass::runOnOperation` in
// XeGPUSubgroupDistribute.cpp, which was replaced in
// https://github.com/llvm/llvm-project/pull/198027
#include "codegen/compiler/passes/FunctionPass.h"

using namespace mlir;

namespace xetune {

static LogicalResult checkDistributed(gpu::GPUModuleOp module) {
  WalkResult result = module.walk([](gpu::WarpExecuteOnLane0Op region) {
    // Distribution works from the end, so the last operation is what stopped
    // it.
    Operation *last = region.getBody()->getTerminator()->getPrevNode();
    (last ? last : region)->emitOpError("could not be distributed to lanes");
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

std::unique_ptr<Pass> createCheckDistributedPass() {
  return std::make_unique<FunctionPass<checkDistributed>>(
      "xetune-check-distributed");
}

} // namespace xetune
