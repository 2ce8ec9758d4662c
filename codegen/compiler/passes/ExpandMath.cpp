// Upstream's pipeline has no lowering for erf or 8-bit floats; the SPIR-V back
// end ends the process on a bf16 conversion, and turns a maximum that must keep
// NaN into one that drops it. This pass spells them out in simpler operations.
//
// Upstream: `buildLowerToXeVMPassPipeline` in GPUToXeVMPipeline.cpp expands
// neither erf nor bf16. The maximum is
// https://github.com/llvm/llvm-project/issues/225665
#include "codegen/compiler/passes/Float8.h"
#include "codegen/compiler/passes/Passes.h"
#include "codegen/kernels/Activations.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace xetune {

template <typename Op, arith::CmpFPredicate LeftWins>
static LogicalResult expandExtreme(Op op, PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  mlir::Value left = op.getLhs();
  mlir::Value right = op.getRhs();
  // An unordered comparison keeps a NaN on the left.
  mlir::Value leftWins =
      arith::CmpFOp::create(rewriter, loc, LeftWins, left, right);
  if (!matchPattern(right, m_AnyZeroFloat()))
    leftWins = arith::AndIOp::create(
        rewriter, loc, leftWins,
        arith::CmpFOp::create(rewriter, loc, arith::CmpFPredicate::OEQ, right,
                              right));
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, leftWins, left, right);
  return success();
}

/// Upstream's own approximation is piecewise, and its selects make Intel's
/// compiler spill flags.
static LogicalResult expandErf(math::ErfOp op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  IrBuilder b(op.getLoc(), rewriter);
  rewriter.replaceOp(op, erf({b, op.getOperand()}).value);
  return success();
}

LogicalResult expandMath(gpu::GPUModuleOp module) {
  expandFloat8(module);
  if (failed(retypeFloat8(module)))
    return failure();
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

} // namespace xetune
