#include "codegen/compiler/passes/KernelLevel.h"

#include "codegen/compiler/Builtins.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace xetune {

/// Whether an operation moves or computes a whole subgroup's data, where one at
/// lane level has a sixteenth of it.
static bool isSubgroupWide(Operation *op) {
  auto isWhole = [](VectorType value, xegpu::TensorDescType block) {
    return value.getNumElements() >=
           block.getNumElements() * block.getArrayLength();
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](xegpu::LoadNdOp load) {
        return isWhole(load.getType(), load.getTensorDescType());
      })
      .Case([&](xegpu::StoreNdOp store) {
        return isWhole(store.getValueType(), store.getTensorDescType());
      })
      .Case([](xegpu::DpasOp dpas) { return dpas.getLhsType().getRank() > 1; })
      .Case<xegpu::LoadGatherOp, xegpu::StoreScatterOp>([](auto access) {
        auto mask = dyn_cast<VectorType>(access.getMask().getType());
        return mask && mask.getNumElements() > 1;
      })
      .Default(false);
}

KernelLevel levelOf(gpu::GPUFuncOp kernel) {
  KernelLevel level = KernelLevel::Lane;
  AttrTypeWalker layouts;
  layouts.addWalk([&](xegpu::LayoutAttr layout) {
    level = std::min(level, layout.isForWorkgroup() ? KernelLevel::Workgroup
                                                    : KernelLevel::Subgroup);
  });
  kernel.walk([&](Operation *op) {
    if (isSubgroupWide(op))
      level = std::min(level, KernelLevel::Subgroup);
    layouts.walk(op->getAttrDictionary());
    for (Type type : op->getResultTypes())
      if (auto block = dyn_cast<xegpu::TensorDescType>(type);
          block && block.getLayout())
        layouts.walk(block.getLayout());
    return level == KernelLevel::Workgroup ? WalkResult::interrupt()
                                           : WalkResult::advance();
  });
  return level;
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
