#include "codegen/compiler/distribution/HandOver.h"

#include "codegen/compiler/distribution/DistributeTiles.h"
#include "codegen/compiler/distribution/Share.h"
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/KernelLevel.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace xetune {

bool hasOnlyLegalBlocks(gpu::GPUModuleOp module,
                        const Architecture &architecture) {
  bool isLegal = true;
  module.walk([&](xegpu::CreateNdDescOp descriptor) {
    std::optional<Descriptor> matrix = Descriptor::of(descriptor);
    isLegal = isLegal && matrix && matrix->allowsBlockIo();
    for (Operation *user : descriptor->getUsers())
      if (isLegal && isa<xegpu::LoadNdOp>(user))
        if (BlockLanes lanes = blockLanes(user);
            lanes.isPacked && !lanes.isTransposed)
          isLegal = architecture.suitsHeight(
              {.op = BlockOp::ReadTransform, .bits = matrix->bits()},
              getConstantIntValue(matrix->rows).value_or(1));
  });
  return isLegal;
}

bool hasLooseChunks(gpu::GPUModuleOp module) {
  return anyWithin(module, [](Operation *op) {
    auto layout = op->getAttrOfType<xegpu::LayoutAttr>("layout");
    auto hint = op->getAttrOfType<IntegerAttr>(kContiguityAttribute);
    return isa<xegpu::LoadGatherOp, xegpu::StoreScatterOp>(op) && layout &&
           layout.getLaneData() &&
           layout.getLaneData().asArrayRef().back() >
               (hint ? hint.getInt() : 1);
  });
}

bool dropScatteredLanes(gpu::GPUModuleOp module) {
  bool changed = false;
  module.walk([&](xegpu::AnchorLayoutInterface access) {
    auto layout =
        dyn_cast_if_present<xegpu::LayoutAttr>(access.getAnchorLayout());
    if (!layout || !isa<xegpu::LoadGatherOp, xegpu::StoreScatterOp>(*access))
      return;
    auto coarse = xegpu::LayoutAttr::get(
        layout.getContext(), layout.getSgLayout(), layout.getSgData(), nullptr,
        nullptr, nullptr, layout.getOrder());
    changed |= coarse != layout;
    access.setAnchorLayout(coarse);
    access->removeAttr(kContiguityAttribute);
  });
  // MLIR 23 gives a value one layout, so a square tile's rows need a count of
  // their own.
  module.walk([](vector::ShapeCastOp rows) {
    auto step = rows.getSource().getDefiningOp<vector::StepOp>();
    if (!step || step->hasOneUse())
      return;
    OpBuilder b(rows);
    rows.getSourceMutable().assign(arith::ConstantOp::create(
        b, rows.getLoc(),
        DenseIntElementsAttr::get(
            step.getType(),
            llvm::to_vector(llvm::seq(step.getType().getNumElements())))));
  });
  return changed;
}

} // namespace xetune
