// Upstream calls the 8-bit dpas `s8_s8` where the extension has `i8_i8`, and
// gives a dpas of one row vectors where the extension has scalars. Intel's
// compiler leaves both undefined. Nor can XeGPU give A and B different types,
// though the GPU multiplies 8-bit integers by 4-bit ones. This pass calls the
// right function from lane level, and gives it a B that was widened from 4 bits
// as it was before.
//
// Upstream: `MMAToOCLPattern` in XeVMToLLVM.cpp.
#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/passes/BuiltinCall.h"
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

static void callByName(xegpu::DpasOp dpas) {
  ImplicitLocOpBuilder b(dpas.getLoc(), dpas);
  VectorType sums = dpas.getResultType();
  int64_t rows = sums.getNumElements();
  Type type = dpas.getLhsType().getElementType();
  MatrixMad mad{.type = type.isInteger() ? ElementType::I8
                        : type.isBF16()  ? ElementType::BF16
                                         : ElementType::F16,
                .rows = rows};
  Value right = dpas.getRhs();
  if (Operation *op = right.getDefiningOp(); widensNibbles(op)) {
    mad.codes =
        isa<arith::ExtSIOp>(op) ? MatrixMad::Signed4 : MatrixMad::Unsigned4;
    right = op->getOperand(0);
  }
  SmallVector<Value> operands = {
      vector::BitCastOp::create(b, VectorType::get(rows, b.getI16Type()),
                                dpas.getLhs()),
      b.createOrFold<vector::BitCastOp>(
          VectorType::get(mad.wordsOfB(), b.getI32Type()), right),
      dpas.getAcc()};
  if (rows == 1)
    for (int i : {0, 2})
      operands[i] = vector::ExtractOp::create(b, operands[i], 0);
  Value result =
      callBuiltin(b, mad.symbol(), operands, operands[2].getType()).getResult();
  dpas.replaceAllUsesWith(b.createOrFold<vector::BroadcastOp>(sums, result));
  dpas.erase();
}

LogicalResult callDpasByName(gpu::GPUModuleOp module) {
  module.walk([&](xegpu::DpasOp dpas) {
    VectorType sums = dpas.getResultType();
    if (dpas.getAcc() && sums.getElementTypeBitWidth() == 32 &&
        (dpas.getLhsType().getElementType().isSignlessInteger(8) ||
         sums.getNumElements() == 1))
      callByName(dpas);
  });
  return success();
}

} // namespace xetune
