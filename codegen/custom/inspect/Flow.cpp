#include "codegen/custom/inspect/Flow.h"

#include "space/Text.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using xegpu::DistributeLayoutAttr;

namespace xetune {

static DistributeLayoutAttr writtenLayout(mlir::Value value) {
  if (auto block = dyn_cast<xegpu::TensorDescType>(value.getType()))
    return dyn_cast_if_present<DistributeLayoutAttr>(block.getLayout());
  auto result = dyn_cast<OpResult>(value);
  if (!result)
    return nullptr;
  Operation *op = result.getOwner();
  if (auto anchor = dyn_cast<xegpu::AnchorLayoutInterface>(op);
      anchor && anchor.getAnchorLayout())
    return anchor.getAnchorLayout();
  if (auto own = op->getAttrOfType<DistributeLayoutAttr>(
          cat("layout_result_", result.getResultNumber())))
    return own;
  auto load = dyn_cast<xegpu::LoadNdOp>(op);
  return load ? writtenLayout(load.getTensorDesc()) : nullptr;
}

/// The nearest layout on the way back through loops and branches.
static DistributeLayoutAttr layoutOf(mlir::Value value) {
  SetVector<mlir::Value> seen;
  seen.insert(value);
  for (size_t i = 0; i < seen.size(); ++i) {
    if (DistributeLayoutAttr layout = writtenLayout(seen[i]))
      return layout;
    seen.insert_range(incomingValues(seen[i]));
  }
  return nullptr;
}

static Layout fieldsOf(DistributeLayoutAttr attribute) {
  auto list = [](ArrayRef<int64_t> values) { return values.vec(); };
  Layout layout = {.sgLayout = list(attribute.getEffectiveSgLayoutAsInt()),
                   .sgData = list(attribute.getEffectiveSgDataAsInt()),
                   .instData = list(attribute.getEffectiveInstDataAsInt()),
                   .laneLayout = list(attribute.getEffectiveLaneLayoutAsInt()),
                   .laneData = list(attribute.getEffectiveLaneDataAsInt())};
  if (auto whole = dyn_cast<xegpu::LayoutAttr>(attribute);
      whole && whole.getOrder())
    llvm::append_range(layout.order, whole.getOrder().asArrayRef());
  return layout;
}

SpreadTile::SpreadTile(mlir::Value value, DistributeLayoutAttr stated) {
  Type element = getElementTypeOrSelf(value);
  bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
  if (!isa<VectorType, xegpu::TensorDescType>(value.getType()))
    return;
  shape = cast<ShapedType>(value.getType()).getShape().vec();
  attribute = stated ? stated : layoutOf(value);
  if (!attribute)
    return;
  layout = fieldsOf(attribute);
  if (layout.sgData.empty())
    for (auto [extent, subgroups] : llvm::zip(shape, layout.sgLayout))
      layout.sgData.push_back(ceilDiv(extent, subgroups));

  // A value that is about to be broadcast has the layout of the result.
  for (Shape *field :
       {&layout.sgData, &layout.instData, &layout.laneLayout, &layout.laneData})
    for (auto [extent, entry] : llvm::zip(shape, *field))
      if (extent == 1)
        entry = 1;
}

Shape SpreadTile::instruction() const {
  if (!layout.instData.empty())
    return layout.instData;
  return isForWorkgroup() ? layout.sgData : shape;
}

double SpreadTile::subgroupElements() const {
  double elements = 1;
  for (auto [dim, extent] : llvm::enumerate(shape))
    elements *=
        double(isForWorkgroup()
                   ? std::max(layout.sgData[dim], extent / layout.sgLayout[dim])
                   : extent);
  return elements;
}

Shape SpreadTile::ownersAlong(size_t dim) const {
  if (layout.sgData[dim] == shape[dim])
    return {shape[dim]};
  if (layout.sgLayout[dim] == 1)
    return {layout.sgData[dim]};
  Shape strides = subgroupStrides(layout);
  if (auto slice = dyn_cast<xegpu::SliceAttr>(attribute)) {
    strides = subgroupStrides(fieldsOf(slice.flatten().getParent()));
    SmallVector<int64_t> dropped(slice.flatten().getDims().asArrayRef());
    llvm::sort(dropped, std::greater<>());
    for (int64_t each : dropped)
      strides.erase(strides.begin() + each);
  }
  return {layout.sgData[dim], layout.sgLayout[dim], strides[dim]};
}

int64_t SpreadTile::subgroups() const {
  auto slice = dyn_cast<xegpu::SliceAttr>(attribute);
  return product(slice ? fieldsOf(slice.flatten().getParent()).sgLayout
                       : layout.sgLayout);
}

std::string SpreadTile::describe() const {
  std::string text = cat("a ", join(shape, "x"), " tile");
  if (attribute)
    llvm::raw_string_ostream(text) << " with " << attribute;
  return text;
}

std::optional<MemoryAccess> MemoryAccess::of(Operation *op) {
  auto anchor = dyn_cast<xegpu::AnchorLayoutInterface>(op);
  auto access = [&](Kind kind, unsigned operand, mlir::Value moved) {
    mlir::Value place = op->getOperand(operand);
    return MemoryAccess{
        .kind = kind,
        .place = place,
        .tile = SpreadTile(isa<xegpu::TensorDescType>(place.getType()) &&
                                   kind != Update
                               ? place
                               : moved,
                           anchor ? anchor.getAnchorLayout() : nullptr)};
  };
  if (isNamed(op, "xegpu.prefetch_nd"))
    return access(Prefetch, 0, op->getOperand(0));
  if (isNamed(op, "xegpu.atomic_rmw"))
    return access(Update, 0, op->getResult(0));
  if (isNamed(op, "memref.atomic_rmw"))
    return access(Update, 1, op->getResult(0));
  if (isNamed(op, "xegpu.load_nd", "xegpu.load", "xegpu.load_matrix",
              "memref.load", "affine.load", "vector.load", "vector.maskedload",
              "vector.gather", "vector.transfer_read"))
    return access(Load, 0, op->getResult(0));
  if (isNamed(op, "xegpu.store_nd", "xegpu.store", "xegpu.store_matrix",
              "memref.store", "affine.store", "vector.store",
              "vector.transfer_write"))
    return access(Store, 1, op->getOperand(0));
  if (isNamed(op, "vector.maskedstore", "vector.scatter"))
    return access(Store, 0, op->getOperands().back());
  return std::nullopt;
}

} // namespace xetune
