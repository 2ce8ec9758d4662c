#include "tuner/linalg/View.h"
#include "tuner/linalg/Sizes.h"

using namespace mlir;

namespace xetune {

/// Turns a view by the operand's dimensions into one by its op's loops.
static std::optional<View> byLoops(OpOperand &operand, const View &view) {
  auto op = cast<linalg::LinalgOp>(operand.getOwner());
  Strides strides(op.getNumLoops());
  for (auto [index, extent, stride] :
       llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                 op.getShape(&operand), view.strides)) {
    if (extent == 1)
      continue;
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (!loop)
      return std::nullopt;
    strides[loop.getPosition()] += stride;
  }
  return View{view.source, strides};
}

bool isDense(mlir::Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return type && type.hasRank() && type.getNumDynamicDims() <= kMostOpenSizes &&
         !(tensor && tensor.getEncoding());
}

std::optional<View> viewOf(OpOperand &operand) {
  mlir::Value value = operand.get();
  if (!isDense(value))
    return std::nullopt;
  return byLoops(operand, {value, computeSuffixProduct(dimsOf(value))});
}

bool isCopy(linalg::LinalgOp op) {
  return op.getNumDpsInputs() == 1 && op.getNumDpsInits() == 1 &&
         op.getNumReductionLoops() == 0 &&
         op.getIndexingMapsArray().back().isPermutation() &&
         op.getBlock()->getTerminator()->getOperand(0) ==
             op.getBlock()->getArgument(0);
}

std::optional<View> viewThroughCopies(OpOperand &operand) {
  auto copy = operand.get().getDefiningOp<linalg::LinalgOp>();
  if (!copy || !isCopy(copy) || !copy.hasPureTensorSemantics() ||
      !isDense(operand.get()))
    return viewOf(operand);
  std::optional<View> read = viewThroughCopies(*copy.getDpsInputOperand(0));
  if (!read)
    return viewOf(operand);
  AffineMap written = copy.getIndexingMapsArray().back();
  return byLoops(operand, {read->source, applyPermutationMap<int64_t>(
                                             written, read->strides)});
}

std::optional<double> filledValue(linalg::LinalgOp op) {
  if (op.getNumDpsInits() != 1 || op.getNumReductionLoops() != 0 ||
      !op.getIndexingMapsArray().back().isPermutation() ||
      !llvm::hasSingleElement(*op.getBlock()))
    return std::nullopt;
  return uniformValue(isCopy(op) ? op.getDpsInputOperand(0)->get()
                                 : op.getBlock()->front().getOperand(0));
}

std::optional<double> uniformValue(mlir::Value value) {
  if (auto maker = value.getDefiningOp<linalg::LinalgOp>())
    return filledValue(maker);
  if (isa_and_nonnull<arith::ExtFOp, arith::TruncFOp>(value.getDefiningOp()))
    return uniformValue(value.getDefiningOp()->getOperand(0));
  if (APFloat number(0.0); matchPattern(value, m_ConstantFloat(&number)))
    return FloatAttr::getValueAsDouble(number);
  if (APInt number; matchPattern(value, m_ConstantInt(&number)))
    return number.signedRoundToDouble();
  return std::nullopt;
}

bool isBias(const View &view, const View &output, ArrayRef<int64_t> loops,
            BiasAxis axis) {
  int64_t covered = 1;
  for (auto [read, written, steps] :
       llvm::zip(view.strides, output.strides, loops)) {
    bool isAlong =
        axis.stride <= written && written < axis.stride * axis.length;
    if (read * axis.stride != (isAlong ? written : 0))
      return false;
    covered *= isAlong ? steps : 1;
  }
  return covered == axis.length;
}

} // namespace xetune
