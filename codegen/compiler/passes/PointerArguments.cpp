// Upstream's SPIR-V lowering has no bare-pointer convention: it passes each
// memref as two pointers, an offset, sizes and strides. Shapes are constants
// here, so this pass gives hosts one pointer for each tensor.
//
// Upstream: `GPUToLLVMSPVConversionPass` lacks the option, as noted in
// https://github.com/llvm/llvm-project/pull/101664
#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

static LogicalResult passAsPointer(BlockArgument tensor) {
  tensor.setType(
      LLVM::LLVMPointerType::get(tensor.getContext(), kGlobalMemory));
  for (Operation *user : llvm::to_vector(tensor.getUsers())) {
    if (!isa<memref::ExtractAlignedPointerAsIndexOp>(user))
      return user->emitOpError(
          "needs more of a kernel argument than its address");
    OpBuilder builder(user);
    Value address = LLVM::PtrToIntOp::create(builder, user->getLoc(),
                                             builder.getI64Type(), tensor);
    user->replaceAllUsesWith(arith::IndexCastOp::create(
        builder, user->getLoc(), builder.getIndexType(), address));
    user->erase();
  }
  return success();
}

LogicalResult pointerArguments(gpu::GPUModuleOp module) {
  for (auto kernel : module.getOps<gpu::GPUFuncOp>()) {
    for (BlockArgument argument : kernel.getArguments())
      if (isa<MemRefType>(argument.getType()) &&
          failed(passAsPointer(argument)))
        return failure();
    kernel.setFunctionType(FunctionType::get(
        module.getContext(), kernel.getBody().getArgumentTypes(), {}));
  }
  return success();
}

} // namespace xetune
