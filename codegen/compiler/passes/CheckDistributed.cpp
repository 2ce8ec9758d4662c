// Upstream's lane distribution succeeds even when it leaves operations behind,
// and they surface later as an error about something else.
//
// Upstream: `XeGPUSubgroupDistributePass::runOnOperation` in
// XeGPUSubgroupDistribute.cpp, which was replaced in
// https://github.com/llvm/llvm-project/pull/198027
#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

LogicalResult checkDistributed(gpu::GPUModuleOp module) {
  WalkResult result = module.walk([](gpu::WarpExecuteOnLane0Op region) {
    // Distribution works from the end, so the last operation is what stopped
    // it.
    Operation *last = region.getBody()->getTerminator()->getPrevNode();
    (last ? last : region)->emitOpError("could not be distributed to lanes");
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

} // namespace xetune
