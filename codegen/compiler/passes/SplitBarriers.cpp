// MLIR has no split barrier. So a kernel that keeps its subgroups in step has a
// whole one in its loop, with a mark. This pass makes each subgroup arrive at
// the start of the loop's body and wait at its end, with no fence. It works
// round no fault: without it, the kernel is as right and waits longer.
#include "codegen/compiler/passes/BuiltinCall.h"
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

LogicalResult splitBarriers(gpu::GPUModuleOp module) {
  module.walk([](gpu::BarrierOp barrier) {
    if (!barrier->hasAttr(kPacingAttribute))
      return;
    Block *body = barrier->getBlock();
    auto b = ImplicitLocOpBuilder::atBlockBegin(barrier.getLoc(), body);
    Value noFence = arith::ConstantIntOp::create(b, 0, 32);
    Type nothing = LLVM::LLVMVoidType::get(b.getContext());
    callBuiltin(b, "_Z31intel_work_group_barrier_arrivej", noFence, nothing);
    b.setInsertionPoint(body->getTerminator());
    callBuiltin(b, "_Z29intel_work_group_barrier_waitj", noFence, nothing);
    barrier.erase();
  });
  return success();
}

} // namespace xetune
