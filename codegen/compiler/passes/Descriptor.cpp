#include "codegen/compiler/passes/Descriptor.h"

#include "space/BlockIo.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numeric>

using namespace mlir;

namespace xetune {

std::optional<Descriptor> Descriptor::of(Value descriptor) {
  auto create = descriptor.getDefiningOp<xegpu::CreateNdDescOp>();
  if (!create || create.getType().getRank() != 2)
    return std::nullopt;
  auto folded = [](ArrayRef<OpFoldResult> mixed) {
    SmallVector<OpFoldResult> all(mixed);
    std::ignore = foldDynamicIndexList(all);
    return all;
  };
  // Upstream asks a memref for the sizes that the operation leaves out.
  if (auto type = dyn_cast<MemRefType>(create.getSource().getType());
      type && !type.hasStaticShape())
    return std::nullopt;
  SmallVector<OpFoldResult> sizes = folded(create.getMixedSizes());
  SmallVector<OpFoldResult> strides = folded(create.getMixedStrides());
  if (sizes.size() != 2 || strides.size() != 2)
    return std::nullopt;
  bool hasFixedRows =
      getConstantIntValues(strides) &&
      getConstantIntValue(sizes[isOneInteger(strides[1]) ? 1 : 0]);
  bool isVouchedFor =
      !hasFixedRows &&
      !create->getParentOfType<gpu::GPUModuleOp>()->hasAttr(kAnySizesAttribute);
  if (isVouchedFor && !isOneInteger(strides[0]) && isa<Value>(strides[1]))
    strides[1] = getAsIndexOpFoldResult(create.getContext(), 1);
  return Descriptor{.source = create.getSource(),
                    .elementType = create.getType().getElementType(),
                    .rows = sizes[0],
                    .columns = sizes[1],
                    .rowStride = strides[0],
                    .columnStride = strides[1],
                    .isVouchedFor = isVouchedFor};
}

/// The largest divisor of `kTensorAlignment` that is known to divide `value`.
static int64_t knownAlignment(Value value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return std::gcd(*constant, kTensorAlignment);
  if (isa<MemRefType>(value.getType()))
    return kTensorAlignment;
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp,
                      memref::ExtractAlignedPointerAsIndexOp>(op))
    return knownAlignment(op->getOperand(0));
  if (!isa_and_present<arith::AddIOp, arith::MulIOp>(op))
    return 1;
  int64_t left = knownAlignment(op->getOperand(0));
  int64_t right = knownAlignment(op->getOperand(1));
  return isa<arith::AddIOp>(op) ? std::gcd(left, right)
                                : std::gcd(left * right, kTensorAlignment);
}

bool Descriptor::allowsBlockIo() const {
  if (isVouchedFor)
    return isOneInteger(columnStride);
  std::optional<int64_t> width = getConstantIntValue(columns);
  std::optional<int64_t> pitch = getConstantIntValue(rowStride);
  return isOneInteger(columnStride) && width && pitch &&
         !brokenSurfaceRule({.base = uint64_t(knownAlignment(source)),
                             .width = *width * bits() / 8,
                             .height = getConstantIntValue(rows).value_or(1),
                             .pitch = *pitch * bits() / 8});
}

Value Descriptor::address(IrBuilder &b) const {
  if (!isa<MemRefType>(source.getType()))
    return source;
  Value pointer = memref::ExtractAlignedPointerAsIndexOp::create(b, source);
  return arith::IndexCastOp::create(b, b.getI64Type(), pointer);
}

Value Descriptor::create(IrBuilder &b, int64_t height, int64_t width,
                         int64_t count) const {
  return xegpu::CreateNdDescOp::create(
      b,
      xegpu::TensorDescType::get({height, width}, elementType, int(count),
                                 /*boundary_check=*/true),
      address(b), ArrayRef<OpFoldResult>{rows, columns},
      ArrayRef<OpFoldResult>{rowStride, columnStride});
}

} // namespace xetune
