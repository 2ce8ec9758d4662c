// Upstream's blocking applies each elementwise operation to every tile before
// it starts the next, so an epilogue keeps several copies of the accumulators
// alive. That is right, but Intel's compiler then spills, or takes minutes not
// to. This pass finishes one tile before it starts another.
//
// Upstream: `XeGPUBlockingPass::runOnOperation` in XeGPUBlocking.cpp unrolls
// one operation at a time.
#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

static void sinkToFirstUser(Operation *op) {
  Operation *first = nullptr;
  for (Operation *user : op->getUsers()) {
    Operation *inBlock = op->getBlock()->findAncestorOpInBlock(*user);
    if (inBlock && (!first || inBlock->isBeforeInBlock(first)))
      first = inBlock;
  }
  if (first)
    op->moveBefore(first);
}

LogicalResult sinkElementwise(gpu::GPUModuleOp module) {
  SmallVector<Operation *> movable;
  module.walk([&](Operation *op) {
    if ((OpTrait::hasElementwiseMappableTraits(op) ||
         isa<vector::ShapeCastOp>(op)) &&
        isa<VectorType>(op->getResult(0).getType()) && isPure(op))
      movable.push_back(op);
  });
  llvm::for_each(llvm::reverse(movable), sinkToFirstUser);
  return success();
}

} // namespace xetune
