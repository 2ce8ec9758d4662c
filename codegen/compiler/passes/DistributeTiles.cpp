// MLIR 22 cannot distribute a mask or a scattered access of several dimensions,
// a reduction of a blocked tile or across subgroups, a reshape, a slice, a tile
// of one row, or a layout that deals one dimension while it replicates another.
// Nor does it reach the loads of several blocks. This pass brings every kernel
// to lane level in one conversion, which is in compiler/distribution/.
//
// Upstream: XeGPUWgToSgDistribute.cpp, and XeGPUSubgroupDistribute.cpp, which
// was replaced in https://github.com/llvm/llvm-project/pull/198027
#include "codegen/compiler/distribution/Distributor.h"
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

/// Whether each element's coordinates are below `bounds`.
static mlir::Value maskOf(IrBuilder &b, const Shape &shape, ValueRange bounds) {
  Condition all;
  for (auto [dim, bound] : llvm::enumerate(bounds)) {
    Shape along(shape.size(), 1);
    along[dim] = shape[dim];
    mlir::Value steps = b.createOrFold<vector::ShapeCastOp>(
        tileType(along, b.getIndexType()),
        vector::StepOp::create(b,
                               VectorType::get(shape[dim], b.getIndexType())));
    all = all & Condition{.b = &b,
                          .test = arith::CmpIOp::create(
                              b, arith::CmpIPredicate::slt, steps,
                              broadcastTo(b, bound, along))};
  }
  return broadcastTo(b, all.value(b), shape);
}

/// Writes the operations that abbreviate others as those.
static void spellOut(Operation *op) {
  IrBuilder b(op->getLoc(), op);
  IRRewriter rewriter(b);
  if (auto mask = dyn_cast<vector::ConstantMaskOp>(op)) {
    SmallVector<mlir::Value> bounds;
    for (int64_t bound : mask.getMaskDimSizes())
      bounds.push_back(arith::ConstantIndexOp::create(b, bound));
    rewriter.replaceOp(op, maskOf(b, tileShape(mask), bounds));
  } else if (auto variable = dyn_cast<vector::CreateMaskOp>(op)) {
    rewriter.replaceOp(op, maskOf(b, tileShape(variable), op->getOperands()));
  } else if (auto insert = dyn_cast<vector::InsertOp>(op);
             insert && !insert.hasDynamicPosition()) {
    mlir::Value part = insert.getValueToStore();
    if (tileShape(part).empty())
      part = broadcastTo(b, part, {1});
    SmallVector<int64_t> offsets(insert.getStaticPosition());
    offsets.resize(tileShape(insert).size());
    rewriter.replaceOp(op, vector::InsertStridedSliceOp::create(
                               b, part, insert.getDest(), offsets,
                               Shape(tileShape(part).size(), 1)));
  } else if (auto scope = dyn_cast<scf::ExecuteRegionOp>(op);
             scope && scope.getRegion().hasOneBlock()) {
    Operation *yield = scope.getRegion().front().getTerminator();
    rewriter.inlineBlockBefore(yield->getBlock(), op);
    rewriter.replaceOp(op, yield->getOperands());
    rewriter.eraseOp(yield);
  }
}

LogicalResult distributeTiles(gpu::GPUModuleOp module) {
  for (auto kernel : llvm::to_vector(module.getOps<gpu::GPUFuncOp>())) {
    if (levelOf(kernel) == KernelLevel::Lane)
      continue;
    kernel.walk(spellOut);
    Distributor distributor(kernel, module->hasAttr(kAnySizesAttribute));
    try {
      distributor.write(OpBuilder(kernel).cloneWithoutRegions(kernel));
    } catch (const Undistributable &refusal) {
      return emitError(distributor.place(), "cannot distribute the kernel: ")
             << refusal.what();
    }
    kernel.erase();
  }
  return success();
}

} // namespace xetune
