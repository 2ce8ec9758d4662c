// MLIR 22 cannot distribute a mask or a scattered access of several dimensions,
// a reduction of a blocked tile or across subgroups, a reshape, a slice, a tile
// of one row, or a layout that deals one dimension while it replicates another.
// This pass brings a kernel that has one of those to lane level in one
// conversion, which is in compiler/distribution/. It leaves other kernels to
// upstream.
//
// Upstream: XeGPUWgToSgDistribute.cpp, and XeGPUSubgroupDistribute.cpp, which
// was replaced in https://github.com/llvm/llvm-project/pull/198027
#include "codegen/compiler/distribution/DistributeTiles.h"

#include "codegen/compiler/distribution/Distributor.h"
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

static bool isBeyondUpstream(Operation *op) {
  if (isa<vector::MultiDimReductionOp, vector::ShapeCastOp, vector::BitCastOp,
          vector::ExtractStridedSliceOp>(op))
    return true;
  if (isa<xegpu::LoadGatherOp>(op) && tileShape(op->getResult(0)).empty())
    return true;
  auto anchor = dyn_cast<xegpu::AnchorLayoutInterface>(op);
  xegpu::DistributeLayoutAttr layout =
      anchor ? anchor.getAnchorLayout() : nullptr;
  if (!layout || isa<xegpu::ConvertLayoutOp>(op))
    return false;
  Value tile = op->getNumResults() > 0 ? op->getResult(0) : op->getOperand(0);
  auto type = dyn_cast<ShapedType>(tile.getType());
  if (!type || type.getRank() != layout.getRank())
    return false;
  if (isa<xegpu::LoadGatherOp, xegpu::StoreScatterOp>(op))
    return type.getRank() > 1 || op->hasAttr(kContiguityAttribute) ||
           !layout.getEffectiveLaneLayoutAsInt().empty();
  // FoldIntoDescriptors sees to a row that is only broadcast.
  if (isa<xegpu::LoadNdOp>(op) &&
      llvm::all_of(op->getUsers(), llvm::IsaPred<vector::BroadcastOp>))
    return false;
  SmallVector<int64_t> inst = layout.getEffectiveInstDataAsInt();
  return (inst.size() == 2 && inst[0] == 1 && !isa<xegpu::PrefetchNdOp>(op)) ||
         !xegpu::XeGPUDialect::isEvenlyDistributable(type.getShape(), layout);
}

bool needsOwnDistribution(gpu::GPUModuleOp module) {
  return llvm::any_of(module.getOps<gpu::GPUFuncOp>(),
                      [](gpu::GPUFuncOp kernel) {
                        auto check = [](Operation *op) {
                          return isBeyondUpstream(op) ? WalkResult::interrupt()
                                                      : WalkResult::advance();
                        };
                        return kernel.walk(check).wasInterrupted() &&
                               levelOf(kernel) != KernelLevel::Lane;
                      });
}

LogicalResult distributeTiles(gpu::GPUModuleOp module) {
  if (!needsOwnDistribution(module))
    return success();
  bool isOurs = module->hasAttr(kAnySizesAttribute);
  for (auto kernel : llvm::to_vector(module.getOps<gpu::GPUFuncOp>())) {
    if (levelOf(kernel) == KernelLevel::Lane)
      continue;
    if (!isOurs)
      completeLayouts(kernel);
    auto copy = OpBuilder(kernel).cloneWithoutRegions(kernel);
    try {
      Distributor(kernel, isOurs).write(copy);
      kernel.erase();
    } catch (const Undistributable &refusal) {
      copy.erase();
      // Upstream may yet take a user's kernel.
      if (isOurs)
        return kernel.emitError("cannot distribute the kernel: ")
               << refusal.what();
    }
  }
  return success();
}

} // namespace xetune
