// Makes each memref or vector load, store or atomic an access at a computed
// address, as XeGPU's own are. This works round no fault: upstream lowers them
// rightly, but through the memref descriptors that PointerArguments and
// PlaceSharedMemory take away. It can go when those two do.
#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/compiler/passes/MemrefView.h"
#include "codegen/compiler/passes/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace xetune {

/// The operations that SPIR-V has an atomic instruction for.
static std::optional<LLVM::AtomicBinOp> atomicFor(arith::AtomicRMWKind kind) {
  using Kind = arith::AtomicRMWKind;
  using Op = LLVM::AtomicBinOp;
  static const std::map<Kind, Op> ops = {
      {Kind::addf, Op::fadd},    {Kind::addi, Op::add},
      {Kind::assign, Op::xchg},  {Kind::maxnumf, Op::fmax},
      {Kind::minnumf, Op::fmin}, {Kind::maxs, Op::max},
      {Kind::mins, Op::min},     {Kind::maxu, Op::umax},
      {Kind::minu, Op::umin},    {Kind::andi, Op::_and},
      {Kind::ori, Op::_or},      {Kind::xori, Op::_xor}};
  return ops.contains(kind) ? std::optional(ops.at(kind)) : std::nullopt;
}

/// A load has no `stored` value.
static LogicalResult rewrite(Operation *access, TypedValue<MemRefType> buffer,
                             ValueRange indices, Value stored) {
  MemRefType type = buffer.getType();
  Type moved = stored ? stored.getType() : access->getResult(0).getType();
  auto vector = dyn_cast<VectorType>(moved);
  ImplicitLocOpBuilder builder(access->getLoc(), access);
  std::optional<MemrefView> view = MemrefView::of(builder, buffer);
  if (!view || (vector && vector.getRank() != 1))
    return access->emitOpError("must move a number or a 1-D vector, in a "
                               "buffer of constant shape or a view of one");
  Value pointer = LLVM::IntToPtrOp::create(
      builder,
      builder.getType<LLVM::LLVMPointerType>(isShared(type) ? kSharedMemory
                                                            : kGlobalMemory),
      view->address(builder, indices));
  unsigned alignment = view->elementBytes;
  if (auto atomic = dyn_cast<memref::AtomicRMWOp>(access)) {
    std::optional<LLVM::AtomicBinOp> op = atomicFor(atomic.getKind());
    if (!op || view->elementBytes != 4)
      return access->emitOpError("must be one of SPIR-V's atomics, on 32 bits");
    access->replaceAllUsesWith(LLVM::AtomicRMWOp::create(
        builder, *op, pointer, stored, LLVM::AtomicOrdering::acq_rel,
        isShared(type) ? "workgroup" : "device"));
  } else if (stored) {
    LLVM::StoreOp::create(builder, stored, pointer, alignment);
  } else {
    access->replaceAllUsesWith(
        LLVM::LoadOp::create(builder, moved, pointer, alignment));
  }
  access->erase();
  return success();
}

LogicalResult plainAccess(gpu::GPUModuleOp module) {
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    auto buffer = [&](unsigned operand) {
      return cast<TypedValue<MemRefType>>(op->getOperand(operand));
    };
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case<memref::LoadOp, vector::LoadOp>([&](auto load) {
          return rewrite(op, buffer(0), load.getIndices(), nullptr);
        })
        .Case<memref::StoreOp, vector::StoreOp, memref::AtomicRMWOp>(
            [&](auto store) {
              return rewrite(op, buffer(1), store.getIndices(),
                             op->getOperand(0));
            })
        .Default(success());
  });
  return failure(result.wasInterrupted());
}

} // namespace xetune
