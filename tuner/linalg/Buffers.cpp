#include "tuner/linalg/Buffers.h"

#include "space/BlockIo.h"

using namespace mlir;

namespace xetune {

static mlir::Value rootOf(mlir::Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

static bool isAligned(std::optional<uint64_t> alignment) {
  return alignment && *alignment % kTensorAlignment == 0;
}

static bool startsAligned(mlir::Value buffer) {
  Operation *maker = buffer.getDefiningOp();
  if (auto alloc = dyn_cast_or_null<memref::AllocOp>(maker))
    return isAligned(alloc.getAlignment());
  if (auto alloca = dyn_cast_or_null<memref::AllocaOp>(maker))
    return isAligned(alloca.getAlignment());
  if (auto get = dyn_cast_or_null<memref::GetGlobalOp>(maker))
    return isAligned(SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                         get, get.getNameAttr())
                         .getAlignment());
  // Of all views, only this one moves the pointer rather than the offset.
  if (auto view = dyn_cast_or_null<memref::ViewOp>(maker);
      view && !isAligned(getConstantIntValue(view.getByteShift())))
    return false;
  auto view = dyn_cast_or_null<ViewLikeOpInterface>(maker);
  return !view || startsAligned(view.getViewSource());
}

const char *whyUnusable(mlir::Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.canonicalizeStridedLayout().getLayout().isIdentity())
    return "is not dense and row-major from offset 0; copy it, or bufferize "
           "with identity layout maps";
  if (!startsAligned(buffer))
    return "is not known to start on a 64-byte boundary; allocate it with "
           "{alignment = 64}";
  return nullptr;
}

static bool isAllocation(mlir::Value root) {
  Operation *maker = root.getDefiningOp();
  return maker && hasEffect<MemoryEffects::Allocate>(maker, root);
}

static bool isFunctionArgument(mlir::Value root) {
  auto argument = dyn_cast<BlockArgument>(root);
  return argument && argument.getOwner()->isEntryBlock() &&
         isa<FunctionOpInterface>(argument.getOwner()->getParentOp());
}

bool mayOverlap(mlir::Value a, mlir::Value b) {
  a = rootOf(a);
  b = rootOf(b);
  auto globalA = a.getDefiningOp<memref::GetGlobalOp>();
  auto globalB = b.getDefiningOp<memref::GetGlobalOp>();
  if (globalA && globalB)
    return globalA.getName() == globalB.getName();
  auto isKnown = [](mlir::Value root) {
    return isAllocation(root) || isFunctionArgument(root) ||
           root.getDefiningOp<memref::GetGlobalOp>();
  };
  return a == b || !isKnown(a) || !isKnown(b);
}

bool mayTouch(Operation *op, mlir::Value buffer) {
  auto effects = getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [&](const auto &effect) {
    return !effect.getValue() || mayOverlap(effect.getValue(), buffer);
  });
}

} // namespace xetune
