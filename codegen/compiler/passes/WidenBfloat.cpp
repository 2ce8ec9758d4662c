// The SPIR-V back end ends the process on arithmetic in bf16. This pass does
// each such operation in f32, and rounds its result.
//
// Upstream: the XeVM target enables the SPIR-V extension for it since
// https://github.com/llvm/llvm-project/pull/195727
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

static bool isBf16(Type type) { return getElementTypeOrSelf(type).isBF16(); }

static Type widened(Type type) {
  Type wide = Float32Type::get(type.getContext());
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(wide) : wide;
}

static bool needsWidening(Operation *op) {
  if (isa<arith::SelectOp, arith::BitcastOp>(op))
    return false;
  // ExpandMath has the conversions between bf16 and f32.
  if (isa<arith::ExtFOp, arith::TruncFOp>(op) &&
      (getElementTypeOrSelf(op->getOperand(0)).isF32() ||
       getElementTypeOrSelf(op->getResult(0)).isF32()))
    return false;
  return op->hasTrait<OpTrait::Elementwise>() || isa<gpu::ShuffleOp>(op);
}

LogicalResult widenBfloat(gpu::GPUModuleOp module) {
  module.walk([](Operation *op) {
    if (!needsWidening(op))
      return;
    OpBuilder builder(op);
    for (OpOperand &operand : op->getOpOperands())
      if (Value narrow = operand.get(); isBf16(narrow.getType()))
        operand.set(arith::ExtFOp::create(builder, op->getLoc(),
                                          widened(narrow.getType()), narrow));
    builder.setInsertionPointAfter(op);
    for (Value result : op->getResults()) {
      Type narrow = result.getType();
      if (!isBf16(narrow))
        continue;
      result.setType(widened(narrow));
      auto rounded =
          arith::TruncFOp::create(builder, op->getLoc(), narrow, result);
      result.replaceAllUsesExcept(rounded, rounded);
    }
  });
  return success();
}

} // namespace xetune
