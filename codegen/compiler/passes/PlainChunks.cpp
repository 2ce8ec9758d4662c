// Upstream takes a lane's chunk to be aligned to its whole size, and its main
// branch has no `chunk_size`. For another compiler, this pass makes each such
// access a plain load or store, which is aligned to one element.
//
// Upstream: `LoadStoreToXeVMPattern` in XeGPUToXeVM.cpp, and
// https://github.com/llvm/llvm-project/pull/205122
#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/passes/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace xetune {

/// DistributeTiles gives each access its whole address.
static bool isChunkAtAddress(auto access, Value base) {
  return access.getChunkSize().value_or(1) > 1 &&
         base.getType().isInteger(64) &&
         matchPattern(access.getOffsets(), m_Zero());
}

static Value pointerTo(ImplicitLocOpBuilder &b, Value address) {
  return LLVM::IntToPtrOp::create(
      b, b.getType<LLVM::LLVMPointerType>(kGlobalMemory), address);
}

static unsigned alignmentOf(Value chunk) {
  return getElementTypeOrSelf(chunk).getIntOrFloatBitWidth() / 8;
}

LogicalResult plainChunks(gpu::GPUModuleOp module) {
  module.walk([](xegpu::LoadGatherOp load) {
    if (!isChunkAtAddress(load, load.getSource()) ||
        !matchPattern(load.getMask(), m_One()))
      return;
    ImplicitLocOpBuilder b(load.getLoc(), load);
    load->replaceAllUsesWith(LLVM::LoadOp::create(
        b, load.getValue().getType(), pointerTo(b, load.getSource()),
        alignmentOf(load.getValue())));
    load.erase();
  });
  module.walk([](xegpu::StoreScatterOp store) {
    if (!isChunkAtAddress(store, store.getDest()))
      return;
    ImplicitLocOpBuilder b(store.getLoc(), store);
    b.setInsertionPointToStart(
        scf::IfOp::create(b, store.getMask()).thenBlock());
    LLVM::StoreOp::create(b, store.getValue(), pointerTo(b, store.getDest()),
                          alignmentOf(store.getValue()));
    store.erase();
  });
  return success();
}

} // namespace xetune
