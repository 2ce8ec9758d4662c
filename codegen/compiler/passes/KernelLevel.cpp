#include "codegen/compiler/passes/KernelLevel.h"

#include "codegen/compiler/Builtins.h"
#include "space/Layout.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace xetune {

static int64_t elementsOf(Type type) {
  if (auto shaped = dyn_cast<ShapedType>(type)) {
    auto block = dyn_cast<xegpu::TensorDescType>(type);
    return shaped.getNumElements() * (block ? block.getArrayLength() : 1);
  }
  // An unregistered descriptor is only its text.
  int64_t elements = 1;
  if (auto opaque = dyn_cast<OpaqueType>(type)) {
    StringRef text = opaque.getTypeData().split('<').second;
    for (int64_t extent = 0;
         !text.consumeInteger(10, extent) && text.consume_front("x");)
      elements *= extent;
  }
  return elements;
}

/// Whether an operation moves or computes a whole subgroup's data, or a lane's
/// sixteenth of it. Most do not tell.
static std::optional<KernelLevel> levelByShapes(Operation *op) {
  auto elements = [&](unsigned operand) {
    return elementsOf(op->getOperand(operand).getType());
  };
  auto level = [](bool isWhole) {
    return isWhole ? KernelLevel::Subgroup : KernelLevel::Lane;
  };
  if (isNamed(op, "xegpu.load_nd"))
    return level(elementsOf(op->getResult(0).getType()) >= elements(0));
  if (isNamed(op, "xegpu.store_nd"))
    return level(elements(0) >= elements(1));
  if (isNamed(op, "xegpu.dpas"))
    return level(cast<VectorType>(op->getOperand(0).getType()).getRank() > 1);
  // The mask comes last.
  if (isNamed(op, "xegpu.load", "xegpu.store") &&
      elements(op->getNumOperands() - 1) >= kLanes)
    return KernelLevel::Subgroup;
  return std::nullopt;
}

KernelLevel levelOf(Operation *kernel) {
  KernelLevel byLayouts = KernelLevel::Lane;
  auto note = [&](bool isForWorkgroup) {
    byLayouts = std::min(byLayouts, isForWorkgroup ? KernelLevel::Workgroup
                                                   : KernelLevel::Subgroup);
  };
  auto noteText = [&](StringRef text) {
    if (text.contains("layout<"))
      note(text.contains("sg_layout"));
  };
  AttrTypeWalker layouts;
  layouts.addWalk([&](xegpu::LayoutAttr each) { note(each.isForWorkgroup()); });
  layouts.addWalk([&](OpaqueAttr each) { noteText(each.getAttrData()); });
  layouts.addWalk([&](OpaqueType each) { noteText(each.getTypeData()); });

  std::optional<KernelLevel> byShapes;
  kernel->walk([&](Operation *op) {
    if (std::optional<KernelLevel> own = levelByShapes(op))
      byShapes = std::min(*own, byShapes.value_or(*own));
    layouts.walk(op->getAttrDictionary());
    if (Attribute properties =
            op->isRegistered() ? nullptr : op->getPropertiesAsAttribute())
      layouts.walk(properties);
    for (Type type : op->getResultTypes())
      layouts.walk(type);
  });
  // A layout may be left over in code that is at lane level.
  if (byShapes == KernelLevel::Lane)
    return KernelLevel::Lane;
  return std::min(byLayouts, byShapes.value_or(KernelLevel::Lane));
}

SmallVector<mlir::Value> incomingValues(mlir::Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *owner =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned index = argument ? argument.getArgNumber()
                            : cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(owner)) {
    if (value == loop.getInductionVar())
      return {};
    index -= argument ? 1 : 0;
    return {loop.getInitArgs()[index], loop.getYieldedValues()[index]};
  }
  if (auto loop = dyn_cast<scf::WhileOp>(owner)) {
    if (argument && argument.getOwner() == loop.getBeforeBody())
      return {loop.getInits()[index], loop.getYieldOp().getOperand(index)};
    return {loop.getConditionOp().getArgs()[index]};
  }
  if (auto branch = dyn_cast<scf::IfOp>(owner))
    return {branch.thenYield().getOperand(index),
            branch.elseYield().getOperand(index)};
  return {};
}

bool anyWithin(Operation *root, function_ref<bool(Operation *)> test) {
  auto visit = [&](Operation *op) -> WalkResult { return failure(test(op)); };
  return root->walk(visit).wasInterrupted();
}

SmallVector<mlir::Value> definedBy(Operation *op) {
  SmallVector<mlir::Value> values(op->getResults());
  for (Region &region : op->getRegions())
    llvm::append_range(values, region.getArguments());
  return values;
}

SmallVector<unsigned> argumentsBehind(mlir::Value place) {
  SmallVector<unsigned> positions;
  SetVector<mlir::Value> seen;
  seen.insert(place);
  for (size_t i = 0; i < seen.size(); ++i) {
    mlir::Value value = seen[i];
    Operation *op = value.getDefiningOp();
    if (!op &&
        isNamed(value.getParentBlock()->getParentOp(), "gpu.func", "func.func"))
      positions.push_back(cast<BlockArgument>(value).getArgNumber());
    else if (!op || op->getNumRegions() > 0)
      seen.insert_range(incomingValues(value));
    else if (isa<ViewLikeOpInterface>(op) ||
             isNamed(op, "xegpu.create_nd_tdesc", "xegpu.create_mem_desc",
                     "xegpu.update_nd_offset"))
      seen.insert(op->getOperand(0));
    else if (isMemoryEffectFree(op) && !isa<memref::DimOp>(op))
      seen.insert_range(op->getOperands());
  }
  return positions;
}

bool isShared(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return false;
  auto space = dyn_cast_if_present<IntegerAttr>(memref.getMemorySpace());
  return space ? space.getInt() == kSharedMemory
               : gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(memref);
}

} // namespace xetune
