// Upstream's pipeline has no lowering for erf; the SPIR-V back end ends the
// process on a bf16 conversion, and turns a maximum that must keep NaN into one
// that drops it. This pass spells them out in simpler operations.
#include "codegen/passes/FunctionPass.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace xetune {

static LogicalResult expandMaximum(arith::MaximumFOp op,
                                   PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  Value left = op.getLhs();
  Value right = op.getRhs();
  Value leftWins = arith::OrIOp::create(
      rewriter, loc,
      arith::CmpFOp::create(rewriter, loc, arith::CmpFPredicate::OGT, left,
                            right),
      arith::CmpFOp::create(rewriter, loc, arith::CmpFPredicate::UNE, left,
                            left));
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, leftWins, left, right);
  return success();
}

/// The canonicalizer makes this of a conversion to f32 and a truncation.
static LogicalResult splitIntegerToBf16(arith::SIToFPOp op,
                                        PatternRewriter &rewriter) {
  auto type = dyn_cast<VectorType>(op.getType());
  if (!type || !type.getElementType().isBF16())
    return failure();
  rewriter.replaceOpWithNewOp<arith::TruncFOp>(
      op, type,
      arith::SIToFPOp::create(rewriter, op.getLoc(),
                              type.clone(rewriter.getF32Type()), op.getIn()));
  return success();
}

static LogicalResult expandMath(gpu::GPUModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populatePolynomialApproximateErfPattern(patterns);
  arith::populateExpandBFloat16Patterns(patterns);
  patterns.add(expandMaximum).add(splitIntegerToBf16);
  return applyPatternsGreedily(module, std::move(patterns));
}

std::unique_ptr<Pass> createExpandMathPass() {
  return std::make_unique<FunctionPass<expandMath>>("xetune-expand-math");
}

} // namespace xetune
