// Makes each memref or vector load or store an access at a computed address, as
// XeGPU's own are. This works round no fault: upstream lowers them rightly, but
// through the memref descriptors that PointerArguments and PlaceSharedMemory
// take away. It can go when those two do.
#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/passes/FunctionPass.h"
#include "codegen/compiler/passes/KernelLevel.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace xetune {

static Value pointerTo(ImplicitLocOpBuilder &b, TypedValue<MemRefType> buffer,
                       ValueRange indices) {
  MemRefType type = buffer.getType();
  auto times = [&](Value value, int64_t factor) {
    return b.createOrFold<arith::MulIOp>(
        value, arith::ConstantIndexOp::create(b, factor));
  };
  Value offset = arith::ConstantIndexOp::create(b, 0);
  for (auto [index, extent] : llvm::zip_equal(indices, type.getShape()))
    offset = b.createOrFold<arith::AddIOp>(times(offset, extent), index);
  Value start = memref::ExtractAlignedPointerAsIndexOp::create(b, buffer);
  Value address = arith::AddIOp::create(
      b, start, times(offset, type.getElementTypeBitWidth() / 8));
  return LLVM::IntToPtrOp::create(
      b,
      LLVM::LLVMPointerType::get(
          b.getContext(), isShared(type) ? kSharedMemory : kGlobalMemory),
      arith::IndexCastOp::create(b, b.getI64Type(), address).getResult());
}

/// A load has no `stored` value.
static LogicalResult rewrite(Operation *access, TypedValue<MemRefType> buffer,
                             ValueRange indices, Value stored) {
  MemRefType type = buffer.getType();
  Type moved = stored ? stored.getType() : access->getResult(0).getType();
  auto vector = dyn_cast<VectorType>(moved);
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
      !type.getElementType().isIntOrFloat() ||
      type.getElementTypeBitWidth() % 8 != 0 ||
      (vector && vector.getRank() != 1))
    return access->emitOpError("must move a number or a 1-D vector, in a dense "
                               "memref of constant shape");
  ImplicitLocOpBuilder builder(access->getLoc(), access);
  Value pointer = pointerTo(builder, buffer, indices);
  unsigned alignment = type.getElementTypeBitWidth() / 8;
  if (stored)
    LLVM::StoreOp::create(builder, stored, pointer, alignment);
  else
    access->replaceAllUsesWith(
        LLVM::LoadOp::create(builder, moved, pointer, alignment));
  access->erase();
  return success();
}

static LogicalResult plainAccess(gpu::GPUModuleOp module) {
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    auto buffer = [&](unsigned operand) {
      return cast<TypedValue<MemRefType>>(op->getOperand(operand));
    };
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case<memref::LoadOp, vector::LoadOp>([&](auto load) {
          return rewrite(op, buffer(0), load.getIndices(), nullptr);
        })
        .Case<memref::StoreOp, vector::StoreOp>([&](auto store) {
          return rewrite(op, buffer(1), store.getIndices(), op->getOperand(0));
        })
        .Default(success());
  });
  return failure(result.wasInterrupted());
}

std::unique_ptr<Pass> createPlainAccessPass() {
  return std::make_unique<FunctionPass<plainAccess>>("xetune-plain-access");
}

} // namespace xetune
