// Intel's compiler can read either half of a 32-bit word where it lies, but
// does so only for a bitcast. For a shift and a truncation it spends two
// instructions. This pass turns the one form into the other, which is what
// makes the decoders of 4-bit weights and the quick rounding to bf16 cheap. It
// works round no fault.
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

static void readInPlace(arith::TruncIOp op) {
  Value words = op.getIn();
  if (!getElementTypeOrSelf(words).isInteger(32) ||
      !getElementTypeOrSelf(op.getType()).isInteger(16))
    return;
  int64_t half = 0;
  APInt places;
  if (auto shift = words.getDefiningOp<arith::ShRUIOp>();
      shift && matchPattern(shift.getRhs(), m_ConstantInt(&places)) &&
      places == 16) {
    words = shift.getLhs();
    half = 1;
  }
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto type = dyn_cast<VectorType>(words.getType());
  int64_t count = type ? type.getNumElements() : 1;
  if (!type)
    words = vector::BroadcastOp::create(b, VectorType::get(1, words.getType()),
                                        words);
  Value both = vector::BitCastOp::create(
      b, VectorType::get(2 * count, b.getI16Type()), words);
  SmallVector<Value> halves;
  for (int64_t i = 0; i < count; ++i)
    halves.push_back(vector::ExtractOp::create(b, both, 2 * i + half));
  op.replaceAllUsesWith(
      type ? vector::FromElementsOp::create(b, op.getType(), halves)
           : halves.front());
  op.erase();
}

LogicalResult readHalvesInPlace(gpu::GPUModuleOp module) {
  module.walk([](arith::TruncIOp op) {
    auto type = dyn_cast<VectorType>(op.getType());
    if (!type || type.getRank() == 1)
      readInPlace(op);
  });
  return success();
}

} // namespace xetune
