#include "codegen/compiler/passes/MemrefView.h"

using namespace mlir;

namespace xetune {

static Index offsetOf(const MemrefView &view, const Position &indices) {
  Index offset = view.offset;
  for (auto [index, stride] : llvm::zip(indices, view.strides))
    offset = offset + index * stride;
  return offset;
}

/// The strides of `sizes` laid out in rows, with `last` as the innermost.
static Position denseStrides(ArrayRef<Index> sizes, const Index &last = 1) {
  Position strides(sizes.size(), last);
  for (size_t dim = sizes.size(); dim-- > 1;)
    strides[dim - 1] = strides[dim] * sizes[dim];
  return strides;
}

Value MemrefView::address(IrBuilder &b, ValueRange indices) const {
  Index bytes =
      offsetOf(*this, indicesOf(b, getAsOpFoldResult(indices))) * elementBytes;
  return arith::IndexCastOp::create(b, b.getI64Type(),
                                    (base + bytes).as(b, b.getIndexType()));
}

/// What its type leaves open is as in a dense tensor, which is what hosts pass.
static std::optional<MemrefView> ofBuffer(IrBuilder &b, Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.hasStaticShape() || !type.isStrided())
    return std::nullopt;
  auto [strides, offset] = type.getStridesAndOffset();
  MemrefView view{
      .base = {b, memref::ExtractAlignedPointerAsIndexOp::create(b, buffer)},
      .offset = ShapedType::isDynamic(offset) ? 0 : offset,
      .sizes = {type.getShape().begin(), type.getShape().end()}};
  view.strides = denseStrides(view.sizes);
  for (auto [stated, stride] : llvm::zip(strides, view.strides))
    if (!ShapedType::isDynamic(stated))
      stride = stated;
  return view;
}

static std::optional<MemrefView> through(IrBuilder &b, Operation *op,
                                         const MemrefView &from) {
  if (isa<memref::CastOp, memref::MemorySpaceCastOp, memref::AssumeAlignmentOp>(
          op))
    return from;
  MemrefView view{.base = from.base, .offset = from.offset};
  auto add = [&](const Index &size, const Index &stride) {
    view.sizes.push_back(size);
    view.strides.push_back(stride);
  };
  if (auto part = dyn_cast<memref::SubViewOp>(op)) {
    view.offset = offsetOf(from, indicesOf(b, part.getMixedOffsets()));
    Position sizes = indicesOf(b, part.getMixedSizes());
    Position steps = indicesOf(b, part.getMixedStrides());
    for (size_t dim = 0; dim < sizes.size(); ++dim)
      if (!part.getDroppedDims()[dim])
        add(sizes[dim], from.strides[dim] * steps[dim]);
  } else if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op)) {
    view.offset = indicesOf(b, cast.getMixedOffsets())[0];
    view.sizes = indicesOf(b, cast.getMixedSizes());
    view.strides = indicesOf(b, cast.getMixedStrides());
  } else if (auto bytes = dyn_cast<memref::ViewOp>(op)) {
    view.base = from.base + offsetOf(from, {indexOf(b, bytes.getByteShift())});
    view.offset = 0;
    view.sizes = indicesOf(
        b, getMixedValues(bytes.getType().getShape(), bytes.getSizes(), b));
    view.strides = denseStrides(view.sizes);
  } else if (auto expand = dyn_cast<memref::ExpandShapeOp>(op)) {
    view.sizes = indicesOf(b, expand.getMixedOutputShape());
    for (auto [group, stride] :
         llvm::zip(expand.getReassociationIndices(), from.strides))
      llvm::append_range(
          view.strides,
          denseStrides(ArrayRef(view.sizes).slice(group.front(), group.size()),
                       stride));
  } else if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op)) {
    for (const ReassociationIndices &group :
         collapse.getReassociationIndices()) {
      Index size = 1;
      Index stride = from.strides[group.front()];
      for (int64_t dim : group) {
        size = size * from.sizes[dim];
        // The stride of a dimension of one element means nothing.
        if (!from.sizes[dim].is(1))
          stride = from.strides[dim];
      }
      add(size, stride);
    }
  } else if (auto transpose = dyn_cast<memref::TransposeOp>(op)) {
    for (unsigned dim = 0; dim < from.sizes.size(); ++dim) {
      unsigned old = transpose.getPermutation().getDimPosition(dim);
      add(from.sizes[old], from.strides[old]);
    }
  } else if (isa<memref::ExtractStridedMetadataOp>(op)) {
    view.offset = 0;
  } else {
    return std::nullopt;
  }
  return view;
}

std::optional<MemrefView> MemrefView::of(IrBuilder &b, Value memref) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (!type || !type.getElementType().isIntOrFloat() ||
      type.getElementTypeBitWidth() % 8 != 0)
    return std::nullopt;
  Operation *op = memref.getDefiningOp();
  std::optional<MemrefView> view;
  if (!isa_and_present<ViewLikeOpInterface, memref::TransposeOp>(op))
    view = ofBuffer(b, memref);
  else if (std::optional<MemrefView> from = of(b, op->getOperand(0)))
    view = through(b, op, *from);
  if (view)
    view->elementBytes = type.getElementTypeBitWidth() / 8;
  return view;
}

} // namespace xetune
