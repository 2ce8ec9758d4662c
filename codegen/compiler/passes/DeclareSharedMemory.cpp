// Upstream lowers SLM only when it is a memref.global in address space 3: an
// allocation stays an alloca, which SPIR-V takes for private memory, and a
// workgroup attribution becomes an argument that the host would have to pass.
// This pass turns both into such globals.
//
// Upstream: allocas are mended by
// https://github.com/llvm/llvm-project/pull/183417
#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

static LogicalResult declare(Value buffer, gpu::GPUFuncOp kernel,
                             SymbolTable &symbols) {
  auto written = cast<MemRefType>(buffer.getType());
  if (!written.hasStaticShape())
    return emitError(buffer.getLoc(), "SLM must have a constant size");
  OpBuilder builder(kernel.getContext());
  MemRefType type = MemRefType::Builder(written).setMemorySpace(
      builder.getI64IntegerAttr(kSharedMemory));
  StringAttr name = symbols.insert(memref::GlobalOp::create(
      builder, buffer.getLoc(), "slm", builder.getStringAttr("private"), type,
      builder.getUnitAttr(), /*constant=*/false, /*alignment=*/nullptr));
  builder.setInsertionPointToStart(&kernel.front());
  buffer.replaceAllUsesWith(
      memref::GetGlobalOp::create(builder, buffer.getLoc(), type, name));
  return success();
}

LogicalResult declareSharedMemory(gpu::GPUModuleOp module) {
  SymbolTable symbols(module);
  for (auto kernel : llvm::to_vector(module.getOps<gpu::GPUFuncOp>())) {
    SmallVector<Value> buffers(kernel.getWorkgroupAttributions());
    SmallVector<Operation *> obsolete;
    kernel.walk([&](Operation *op) {
      if (isa<memref::AllocOp, memref::AllocaOp>(op) &&
          isShared(op->getResult(0).getType())) {
        buffers.push_back(op->getResult(0));
        obsolete.push_back(op);
      } else if (isa<memref::DeallocOp>(op)) {
        obsolete.push_back(op);
      }
    });
    for (Value buffer : buffers)
      if (failed(declare(buffer, kernel, symbols)))
        return failure();
    for (Operation *op : obsolete)
      op->erase();
    if (unsigned count = kernel.getNumWorkgroupAttributions()) {
      kernel.front().eraseArguments(kernel.getFirstWorkgroupAttributionIndex(),
                                    count);
      kernel->removeAttr(kernel.getNumWorkgroupAttributionsAttrName());
    }
  }
  return success();
}

} // namespace xetune
