// Around a loop, upstream's blocking inserts instruction tiles into subgroup
// tiles and extracts them again at each use. The canonicalizer undoes that, but
// takes over a second for the largest tiles. This pass points each slice
// straight at the value that holds it, and so only saves compile time.
//
// Upstream: `XeGPUBlockingPass::runOnOperation` in XeGPUBlocking.cpp leaves the
// chains.
#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace xetune {

/// Moves `source` and `offsets` one insertion back. Returns false at the end of
/// the chain, or when the slice straddles an inserted tile's edge.
static bool stepBack(Value &source, SmallVector<int64_t> &offsets,
                     ArrayRef<int64_t> sizes) {
  auto insert = source.getDefiningOp<vector::InsertStridedSliceOp>();
  if (!insert || insert.getSourceVectorType().getRank() != std::ssize(sizes))
    return false;
  SmallVector<int64_t> inside = offsets;
  bool contained = true;
  for (auto [dim, extent] :
       llvm::enumerate(insert.getSourceVectorType().getShape())) {
    inside[dim] -= cast<IntegerAttr>(insert.getOffsets()[dim]).getInt();
    if (inside[dim] >= extent || inside[dim] + sizes[dim] <= 0) {
      source = insert.getDest();
      return true;
    }
    contained &= inside[dim] >= 0 && inside[dim] + sizes[dim] <= extent;
  }
  if (contained) {
    source = insert.getValueToStore();
    offsets = inside;
  }
  return contained;
}

static void forward(vector::ExtractStridedSliceOp slice) {
  SmallVector<int64_t> offsets = getI64SubArray(slice.getOffsets());
  ArrayRef<int64_t> sizes = slice.getType().getShape();
  if (offsets.size() != sizes.size())
    return;
  Value source = slice.getSource();
  while (stepBack(source, offsets, sizes)) {
  }
  if (source.getType() == slice.getType()) {
    slice.replaceAllUsesWith(source);
    return;
  }
  slice.getSourceMutable().assign(source);
  slice.setOffsetsAttr(Builder(slice).getI64ArrayAttr(offsets));
}

LogicalResult forwardSlices(gpu::GPUModuleOp module) {
  module.walk(forward);
  module.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<vector::InsertStridedSliceOp, vector::ExtractStridedSliceOp>(op) &&
        op->use_empty())
      op->erase();
  });
  return success();
}

} // namespace xetune
