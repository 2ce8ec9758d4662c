#include "codegen/compiler/passes/MemrefView.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace xetune {

static Value constant(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantIndexOp::create(b, value);
}

static Value times(ImplicitLocOpBuilder &b, Value left, Value right) {
  return b.createOrFold<arith::MulIOp>(left, right);
}

static SmallVector<Value> valuesOf(ImplicitLocOpBuilder &b,
                                   ArrayRef<OpFoldResult> mixed) {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), mixed);
}

static Value offsetOf(ImplicitLocOpBuilder &b, const MemrefView &view,
                      ValueRange indices) {
  Value offset = view.offset;
  for (auto [index, stride] : llvm::zip(indices, view.strides))
    offset = b.createOrFold<arith::AddIOp>(offset, times(b, index, stride));
  return offset;
}

/// The strides of `sizes` laid out in rows, with `last` as the innermost.
static SmallVector<Value> denseStrides(ImplicitLocOpBuilder &b,
                                       ArrayRef<Value> sizes, Value last) {
  SmallVector<Value> strides(sizes.size(), last);
  for (size_t dim = sizes.size(); dim-- > 1;)
    strides[dim - 1] = times(b, strides[dim], sizes[dim]);
  return strides;
}

Value MemrefView::address(ImplicitLocOpBuilder &b, ValueRange indices) const {
  return b.createOrFold<arith::AddIOp>(
      base, times(b, offsetOf(b, *this, indices), constant(b, elementBytes)));
}

/// What its type leaves open is as in a dense tensor, which is what hosts pass.
static std::optional<MemrefView> ofBuffer(ImplicitLocOpBuilder &b,
                                          Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.hasStaticShape() || !type.isStrided())
    return std::nullopt;
  auto [strides, offset] = type.getStridesAndOffset();
  MemrefView view{
      .base = memref::ExtractAlignedPointerAsIndexOp::create(b, buffer),
      .offset = constant(b, ShapedType::isDynamic(offset) ? 0 : offset)};
  for (int64_t size : type.getShape())
    view.sizes.push_back(constant(b, size));
  view.strides = denseStrides(b, view.sizes, constant(b, 1));
  for (auto [stated, stride] : llvm::zip(strides, view.strides))
    if (!ShapedType::isDynamic(stated))
      stride = constant(b, stated);
  return view;
}

static std::optional<MemrefView> through(ImplicitLocOpBuilder &b, Operation *op,
                                         const MemrefView &from) {
  if (isa<memref::CastOp, memref::MemorySpaceCastOp, memref::AssumeAlignmentOp>(
          op))
    return from;
  MemrefView view{.base = from.base, .offset = from.offset};
  auto add = [&](Value size, Value stride) {
    view.sizes.push_back(size);
    view.strides.push_back(stride);
  };
  if (auto part = dyn_cast<memref::SubViewOp>(op)) {
    view.offset = offsetOf(b, from, valuesOf(b, part.getMixedOffsets()));
    SmallVector<Value> sizes = valuesOf(b, part.getMixedSizes());
    SmallVector<Value> steps = valuesOf(b, part.getMixedStrides());
    for (size_t dim = 0; dim < sizes.size(); ++dim)
      if (!part.getDroppedDims()[dim])
        add(sizes[dim], times(b, from.strides[dim], steps[dim]));
  } else if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op)) {
    view.offset = valuesOf(b, cast.getMixedOffsets())[0];
    view.sizes = valuesOf(b, cast.getMixedSizes());
    view.strides = valuesOf(b, cast.getMixedStrides());
  } else if (auto bytes = dyn_cast<memref::ViewOp>(op)) {
    view.base = from.address(b, bytes.getByteShift());
    view.offset = constant(b, 0);
    view.sizes = valuesOf(
        b, getMixedValues(bytes.getType().getShape(), bytes.getSizes(), b));
    view.strides = denseStrides(b, view.sizes, constant(b, 1));
  } else if (auto expand = dyn_cast<memref::ExpandShapeOp>(op)) {
    view.sizes = valuesOf(b, expand.getMixedOutputShape());
    for (auto [group, stride] :
         llvm::zip(expand.getReassociationIndices(), from.strides))
      view.strides.append(denseStrides(
          b, ArrayRef(view.sizes).slice(group.front(), group.size()), stride));
  } else if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op)) {
    for (const ReassociationIndices &group :
         collapse.getReassociationIndices()) {
      Value size = constant(b, 1);
      Value stride = from.strides[group.front()];
      for (int64_t dim : group) {
        size = times(b, size, from.sizes[dim]);
        // The stride of a dimension of one element means nothing.
        if (!matchPattern(from.sizes[dim], m_One()))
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
    view.offset = constant(b, 0);
  } else {
    return std::nullopt;
  }
  return view;
}

std::optional<MemrefView> MemrefView::of(ImplicitLocOpBuilder &b,
                                         Value memref) {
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
