// Upstream's XeGPU lowering takes a memref's pointer and forgets its offset,
// and its lane distribution stops at a view. This pass gives each operation on
// a view or a cast of an argument the address that it means.
//
// Upstream: the memref conversion in `ConvertXeGPUToXeVMPass::runOnOperation`,
// in XeGPUToXeVM.cpp.
#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/compiler/passes/MemrefView.h"
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

/// Upstream is right about a whole, dense buffer.
static bool isWhole(Value memref) {
  return cast<MemRefType>(memref.getType()).getLayout().isIdentity() &&
         !isa_and_present<ViewLikeOpInterface, memref::TransposeOp>(
             memref.getDefiningOp());
}

static void resolve(OpOperand &use) {
  Operation *op = use.getOwner();
  bool accesses = isa<xegpu::CreateNdDescOp, xegpu::LoadGatherOp,
                      xegpu::StoreScatterOp, xegpu::PrefetchOp>(op);
  if (accesses ? isShared(use.get().getType()) || isWhole(use.get())
               : !isa<memref::DimOp, memref::ExtractStridedMetadataOp,
                      memref::ExtractAlignedPointerAsIndexOp>(op))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  std::optional<MemrefView> view = MemrefView::of(b, use.get());
  if (!view)
    return;
  auto replace = [&](ValueRange values, const Position &indices) {
    for (auto [value, index] : llvm::zip(values, indices))
      value.replaceAllUsesWith(index.as(b, b.getIndexType()));
  };
  if (auto block = dyn_cast<xegpu::CreateNdDescOp>(op)) {
    op->replaceAllUsesWith(xegpu::CreateNdDescOp::create(
        b, block.getType(), view->address(b), foldResultsOf(b, view->sizes),
        foldResultsOf(b, view->strides)));
  } else if (accesses) {
    use.set(view->address(b));
  } else if (auto dim = dyn_cast<memref::DimOp>(op)) {
    if (std::optional<int64_t> which = dim.getConstantIndex();
        which && size_t(*which) < view->sizes.size())
      replace(op->getResults(), {view->sizes[*which]});
  } else if (auto all = dyn_cast<memref::ExtractStridedMetadataOp>(op)) {
    replace(all.getOffset(), {view->offset});
    replace(all.getSizes(), view->sizes);
    replace(all.getStrides(), view->strides);
  } else {
    replace(op->getResults(), {view->base});
  }
}

LogicalResult resolveViews(gpu::GPUModuleOp module) {
  SmallVector<OpOperand *> uses;
  module.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (isa<MemRefType>(use.get().getType()) &&
          !(isWhole(use.get()) &&
            isa<memref::ExtractAlignedPointerAsIndexOp>(op)))
        uses.push_back(&use);
  });
  SetVector<Operation *> users;
  for (OpOperand *use : uses) {
    resolve(*use);
    users.insert(use->getOwner());
  }
  for (Operation *op : llvm::reverse(users))
    if (isOpTriviallyDead(op))
      op->erase();
  return success();
}

} // namespace xetune
