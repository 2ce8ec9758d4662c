// Upstream cannot distribute the transpose of a dpas's A, nor a row that
// several subgroups share. Where the tile comes straight from a matrix at an
// address, this pass reads it through other strides instead. MergeBlockLoads
// makes a transposing message of that, and GatherIllegalBlocks takes the rest.
//
// Upstream: `VectorTransposeDistribution` and `LoadNdDistribution` in
// XeGPUSubgroupDistribute.cpp, which was replaced in
// https://github.com/llvm/llvm-project/pull/198027
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace xetune {

static std::optional<Descriptor> matrixAtAddress(xegpu::LoadNdOp load) {
  std::optional<Descriptor> matrix = Descriptor::of(load.getTensorDesc());
  if (!matrix || isa<MemRefType>(matrix->source.getType()) ||
      load.getMixedOffsets().size() != 2)
    return std::nullopt;
  return matrix;
}

/// Replaces `last`, which is `load` or its one user, by a load from `matrix`.
static void reload(xegpu::LoadNdOp load, Operation *last,
                   const Descriptor &matrix, ArrayRef<int64_t> block,
                   ArrayRef<OpFoldResult> offsets) {
  OpBuilder builder(load);
  auto layout = last->getAttrOfType<xegpu::LayoutAttr>("layout_result_0");
  Value descriptor =
      matrix.create(builder, load.getLoc(), block[0], block[1], 1, layout);
  last->replaceAllUsesWith(xegpu::LoadNdOp::create(
      builder, load.getLoc(), last->getResult(0).getType(), descriptor, offsets,
      load.getPackedAttr(), nullptr, load.getL1HintAttr(), load.getL2HintAttr(),
      load.getL3HintAttr(), layout));
  Operation *old = load.getTensorDesc().getDefiningOp();
  if (last != load)
    last->erase();
  load.erase();
  if (old->use_empty())
    old->erase();
}

static void fold(xegpu::LoadNdOp load) {
  std::optional<Descriptor> matrix = matrixAtAddress(load);
  if (!matrix)
    return;
  SmallVector<OpFoldResult> at = load.getMixedOffsets();
  ArrayRef<int64_t> block = load.getTensorDescType().getShape();
  Operation *user = load->hasOneUse() ? *load->user_begin() : nullptr;
  // The hardware itself transposes 32-bit elements alone, and a gather nothing.
  bool transposesItself = load.getTranspose() &&
                          load.getType().getRank() == 1 &&
                          (matrix->bits() < 32 || !matrix->allowsBlockIo());
  if (transposesItself || isa_and_present<vector::TransposeOp>(user)) {
    reload(load, transposesItself ? load : user, matrix->transposed(),
           {block[1], block[0]}, {at[1], at[0]});
  } else if (auto wider = dyn_cast_if_present<vector::BroadcastOp>(user);
             wider && isOneInteger(matrix->rows) && isZeroInteger(at[0]) &&
             wider.getResultVectorType().getRank() == 2 && block[0] == 1) {
    matrix->rowStride = getAsIndexOpFoldResult(load.getContext(), 0);
    reload(load, user, *matrix, wider.getResultVectorType().getShape(), at);
  }
}

LogicalResult foldIntoDescriptors(gpu::GPUModuleOp module) {
  SmallVector<xegpu::LoadNdOp> loads;
  module.walk([&](xegpu::LoadNdOp load) { loads.push_back(load); });
  llvm::for_each(loads, fold);
  return success();
}

} // namespace xetune
