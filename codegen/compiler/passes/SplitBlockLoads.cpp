// Upstream's lane distribution cannot slice a block load that is wider than a
// dpas operand: it fails for B, and for A it assumes that a lane holds columns
// l and l + 16 where the hardware gives it 2l and 2l + 1. This pass replaces
// such a load by one for each slice, and marks them for MergeBlockLoads.
//
// Upstream: `VectorExtractStridedSliceDistribution` in
// XeGPUSubgroupDistribute.cpp. Such loads become arrays of blocks since
// https://github.com/llvm/llvm-project/pull/194062
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace xetune {

static void split(xegpu::LoadNdOp load, int64_t message) {
  std::optional<Descriptor> matrix = Descriptor::of(load.getTensorDesc());
  SmallVector<OpFoldResult> start = load.getMixedOffsets();
  ArrayRef<int64_t> whole = load.getType().getShape();
  if (!matrix || start.size() != 2 || whole.size() != 2 ||
      !llvm::all_of(load->getUsers(),
                    llvm::IsaPred<vector::ExtractStridedSliceOp>))
    return;

  OpBuilder builder(load);
  Location loc = load.getLoc();
  SmallVector<Operation *> slices(load->getUsers());
  for (Operation *user : llvm::reverse(slices)) {
    auto slice = cast<vector::ExtractStridedSliceOp>(user);
    SmallVector<int64_t> at = getI64SubArray(slice.getOffsets());
    at.resize(2);
    ArrayRef<int64_t> size = slice.getType().getShape();
    auto piece = xegpu::LoadNdOp::create(
        builder, loc, slice.getType(),
        matrix->create(builder, loc, size[0], size[1], 1),
        {shifted(builder, loc, start[0], at[0]),
         shifted(builder, loc, start[1], at[1])},
        nullptr, nullptr, load.getL1HintAttr(), load.getL2HintAttr(),
        load.getL3HintAttr(), nullptr);
    piece->setAttr(kPieceAttribute,
                   builder.getDenseI64ArrayAttr(
                       {message, whole[0], whole[1], at[0], at[1]}));
    slice.replaceAllUsesWith(piece.getValue());
    slice.erase();
  }
  load.erase();
}

LogicalResult splitBlockLoads(gpu::GPUModuleOp module) {
  SmallVector<xegpu::LoadNdOp> loads;
  module.walk([&](xegpu::LoadNdOp load) { loads.push_back(load); });
  for (auto [message, load] : llvm::enumerate(loads))
    split(load, int64_t(message));
  return success();
}

} // namespace xetune
