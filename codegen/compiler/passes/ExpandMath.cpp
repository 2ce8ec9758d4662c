// Upstream's pipeline has no lowering for erf; the SPIR-V back end ends the
// process on a bf16 conversion, and turns a maximum that must keep NaN into one
// that drops it. This pass spells them out in simpler operations.
//
// Upstream: `buildLowerToXeVMPassPipeline` in GPUToXeVMPipeline.cpp expands
// neither erf nor bf16. The maximum is
// https://github.com/llvm/llvm-project/issues/225665
#include "codegen/compiler/passes/FunctionPass.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace xetune {

template <typename Op, arith::CmpFPredicate LeftWins>
static LogicalResult expandExtreme(Op op, PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  Value left = op.getLhs();
  Value right = op.getRhs();
  // An unordered comparison keeps a NaN on the left.
  Value leftWins = arith::CmpFOp::create(rewriter, loc, LeftWins, left, right);
  if (!matchPattern(right, m_AnyZeroFloat()))
    leftWins = arith::AndIOp::create(
        rewriter, loc, leftWins,
        arith::CmpFOp::create(rewriter, loc, arith::CmpFPredicate::OEQ, right,
                              right));
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, leftWins, left, right);
  return success();
}

/// Formula 7.1.26 of Abramowitz and Stegun, good to 1.5e-7. Upstream's own
/// approximation is piecewise, and its selects make Intel's compiler spill
/// flags.
static LogicalResult expandErf(math::ErfOp op, PatternRewriter &rewriter) {
  Type type = op.getType();
  if (!getElementTypeOrSelf(type).isF32())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto constant = [&](float value) -> Value {
    return createScalarOrSplatConstant(b, op.getLoc(), type, APFloat(value));
  };
  auto times = [&](Value x, Value y) -> Value {
    return arith::MulFOp::create(b, x, y);
  };

  Value x = op.getOperand();
  Value t = arith::DivFOp::create(
      b, constant(1),
      math::FmaOp::create(b, math::AbsFOp::create(b, x), constant(0.3275911F),
                          constant(1)));
  Value polynomial = constant(1.061405429F);
  for (float coefficient :
       {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F})
    polynomial = math::FmaOp::create(b, polynomial, t, constant(coefficient));
  Value gaussian = math::Exp2Op::create(
      b, times(times(x, x), constant(-llvm::numbers::log2ef)));
  Value magnitude = arith::SubFOp::create(
      b, constant(1), times(times(polynomial, t), gaussian));
  rewriter.replaceOpWithNewOp<math::CopySignOp>(op, magnitude, x);
  return success();
}

static LogicalResult expandMath(gpu::GPUModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  arith::populateExpandBFloat16Patterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  populateMathF32ExpansionPatterns(patterns, [](StringRef name) {
    return name == math::ErfOp::getOperationName();
  });
  patterns.add(expandErf)
      .add(expandExtreme<arith::MaximumFOp, arith::CmpFPredicate::UGT>)
      .add(expandExtreme<arith::MinimumFOp, arith::CmpFPredicate::ULT>);
  return applyPatternsGreedily(module, std::move(patterns));
}

std::unique_ptr<Pass> createExpandMathPass() {
  return std::make_unique<FunctionPass<expandMath>>("xetune-expand-math");
}

} // namespace xetune
