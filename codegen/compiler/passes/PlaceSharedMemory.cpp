// Upstream takes an SLM address through a 32-bit integer. That is no fault on
// the GPU, but it loses the address on the devices that verify kernels on a
// CPU. This pass lays a kernel's buffers out in one array, so that those
// integers are offsets into it.
//
// Upstream: `LoadStoreMatrixToXeVMPattern` in XeGPUToXeVM.cpp.
#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/compiler/passes/Passes.h"
#include "space/BlockIo.h"

using namespace mlir;

namespace xetune {

/// Returns the size of the array.
static FailureOr<int64_t> assignOffsets(gpu::GPUFuncOp kernel) {
  int64_t size = 0;
  llvm::StringMap<int64_t> offsets;
  SmallVector<memref::GetGlobalOp> buffers;
  kernel.walk([&](memref::GetGlobalOp buffer) { buffers.push_back(buffer); });
  for (memref::GetGlobalOp buffer : buffers) {
    MemRefType type = buffer.getType();
    if (!isShared(type))
      return buffer.emitOpError("is not in SLM; pass the data as an argument");
    int64_t next = llvm::alignTo(size, kTensorAlignment);
    auto [placed, isNew] = offsets.try_emplace(buffer.getName(), next);
    if (isNew)
      size = next + type.getNumElements() * type.getElementTypeBitWidth() / 8;
    for (Operation *user : llvm::to_vector(buffer->getUsers())) {
      if (!isa<memref::ExtractAlignedPointerAsIndexOp>(user))
        return user->emitOpError("needs more of SLM than its address");
      OpBuilder builder(user);
      user->replaceAllUsesWith(arith::ConstantIndexOp::create(
          builder, user->getLoc(), placed->second));
      user->erase();
    }
    buffer.erase();
  }
  return size;
}

static void addressArray(gpu::GPUFuncOp kernel, int64_t size) {
  OpBuilder builder(kernel);
  Type byte = builder.getI8Type();
  auto array = LLVM::GlobalOp::create(
      builder, kernel.getLoc(), LLVM::LLVMArrayType::get(byte, size),
      /*isConstant=*/false, LLVM::Linkage::Internal,
      (kernel.getName() + ".slm").str(), /*value=*/Attribute(),
      kTensorAlignment, kSharedMemory);
  kernel.walk([&](LLVM::IntToPtrOp pointer) {
    Type type = pointer.getType();
    if (cast<LLVM::LLVMPointerType>(type).getAddressSpace() != kSharedMemory)
      return;
    builder.setInsertionPoint(pointer);
    Location loc = pointer.getLoc();
    pointer->replaceAllUsesWith(
        LLVM::GEPOp::create(builder, loc, type, byte,
                            LLVM::AddressOfOp::create(builder, loc, array),
                            ValueRange{pointer.getArg()}));
    pointer.erase();
  });
}

LogicalResult placeSharedMemory(gpu::GPUModuleOp module) {
  for (auto kernel : module.getOps<gpu::GPUFuncOp>()) {
    FailureOr<int64_t> size = assignOffsets(kernel);
    if (failed(size))
      return failure();
    if (*size > 0)
      addressArray(kernel, *size);
  }
  module.walk([](memref::GlobalOp global) { global.erase(); });
  return success();
}

} // namespace xetune
