#include "tuner/linalg/Contraction.h"

#include "space/Error.h"
#include "tuner/linalg/Matchers.h"
#include "tuner/linalg/Sizes.h"

using namespace mlir;

namespace xetune {
namespace {

/// Loops that act as one dimension, outermost first.
using Group = SmallVector<size_t>;

} // namespace

bool looksLikeContraction(linalg::LinalgOp op) {
  return isa<linalg::QuantizedMatmulOp, linalg::QuantizedBatchMatmulOp>(op) ||
         (op.getNumReductionLoops() > 0 &&
          linalg::isaContractionOpInterface(op));
}

std::string typeName(Type type) {
  std::string name;
  llvm::raw_string_ostream(name) << type;
  return name;
}

/// Skips a cast that keeps every value of an input exactly.
static mlir::Value withoutWidening(mlir::Value value) {
  Operation *cast = value.getDefiningOp();
  if (isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp, arith::SIToFPOp>(cast))
    return cast->getOperand(0);
  return value;
}

bool multipliesAndAdds(linalg::LinalgOp op) {
  Block &body = *op.getBlock();
  Operation *sum = body.getTerminator()->getOperand(0).getDefiningOp();
  if (body.getNumArguments() != 3 ||
      !isa_and_nonnull<arith::AddFOp, arith::AddIOp>(sum) ||
      !llvm::is_contained(sum->getOperands(), body.getArgument(2)))
    return false;
  Operation *product =
      sum->getOperand(sum->getOperand(0) == body.getArgument(2) ? 1 : 0)
          .getDefiningOp();
  if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product))
    return false;
  std::array factors = {withoutWidening(product->getOperand(0)),
                        withoutWidening(product->getOperand(1))};
  return llvm::is_contained(factors, body.getArgument(0)) &&
         llvm::is_contained(factors, body.getArgument(1));
}

/// Whether a view is the dense array of these groups, in this order.
static bool isArrayOf(const View &view, ArrayRef<int64_t> loops,
                      ArrayRef<Group> groups) {
  Strides dense(loops.size());
  int64_t stride = 1;
  for (const Group &group : llvm::reverse(groups))
    for (size_t loop : llvm::reverse(group)) {
      dense[loop] = stride;
      stride *= loops[loop];
    }
  return view.strides == dense;
}

static std::optional<Contraction>
asMatmul(const View &a, const View &b, const View &c, ArrayRef<int64_t> loops) {
  auto groupOf = [&](bool inA, bool inB, bool inC) {
    Group group;
    for (size_t loop = 0; loop < loops.size(); ++loop)
      if ((a.strides[loop] != 0) == inA && (b.strides[loop] != 0) == inB &&
          (c.strides[loop] != 0) == inC)
        group.push_back(loop);
    const Strides &order = inC ? c.strides : a.strides;
    llvm::sort(group, [&](size_t x, size_t y) { return order[x] > order[y]; });
    return group;
  };
  Group batch = groupOf(true, true, true);
  Group m = groupOf(true, false, true);
  Group n = groupOf(false, true, true);
  Group k = groupOf(true, true, false);
  size_t grouped = batch.size() + m.size() + n.size() + k.size();
  if (grouped + llvm::count(loops, 1) != loops.size())
    return std::nullopt;

  bool transposeA = !isArrayOf(a, loops, {batch, m, k});
  bool transposeB = !isArrayOf(b, loops, {batch, k, n});
  if (!isArrayOf(c, loops, {batch, m, n}) ||
      (transposeA && !isArrayOf(a, loops, {batch, k, m})) ||
      (transposeB && !isArrayOf(b, loops, {batch, n, k})))
    return std::nullopt;

  auto size = [&](const Group &group) {
    int64_t total = 1;
    for (size_t loop : group)
      total *= loops[loop];
    return total;
  };
  return Contraction{{"matmul",
                      {{"batch", size(batch)},
                       {"m", size(m)},
                       {"n", size(n)},
                       {"k", size(k)},
                       {"dtype", typeName(getElementTypeOrSelf(a.source))},
                       {"transpose_a", transposeA},
                       {"transpose_b", transposeB}}},
                     a.source,
                     b.source};
}

static void checkForm(linalg::LinalgOp op) {
  checkOperands(op, op->getOperands());
  Block &body = *op.getBlock();
  if (!multipliesAndAdds(op))
    throw InputError("it is not a plain sum of signed or floating-point "
                     "products");
  Type a = body.getArgument(0).getType();
  Type b = body.getArgument(1).getType();
  // `matchWeights` may take a narrower B.
  bool isWidened = isa<FloatType>(a) && b.getIntOrFloatBitWidth() <= 8;
  if (a != b && !isWidened)
    throw InputError("its inputs are " + typeName(a) + " and " + typeName(b) +
                     "; cast them to one type");
  if (!a.isF16() && !a.isBF16() && !a.isSignlessInteger(8))
    throw InputError("its inputs are " + typeName(a) +
                     ", and the matrix engines take f16, bf16 or i8");
}

Contraction readContraction(linalg::LinalgOp op) {
  checkForm(op);
  SmallVector<int64_t> loops = loopsOf(op);
  OpOperand &lhs = *op.getDpsInputOperand(0);
  OpOperand &rhs = *op.getDpsInputOperand(1);
  std::optional<View> c = viewOf(*op.getDpsInitOperand(0));
  for (const auto &a : {viewThroughCopies(lhs), viewOf(lhs)})
    for (const auto &b : {viewThroughCopies(rhs), viewOf(rhs)}) {
      if (!a || !b || !c)
        continue;
      if (auto found = asMatmul(*a, *b, *c, loops))
        return *found;
      // A transposed result is the product of the transposes, exchanged.
      if (auto found = asMatmul(*b, *a, *c, loops))
        return *found;
    }
  throw InputError("its operands are not dense matrices with the batch "
                   "dimensions first; transpose or collapse them");
}

} // namespace xetune
