#include "tuner/linalg/Epilogue.h"
#include "space/Epilogue.h"
#include "tuner/linalg/Matchers.h"
#include "tuner/linalg/Sizes.h"

#include <numbers>

using namespace mlir;

namespace xetune {
namespace {

/// A term as scale * above... / below..., whatever the order of its operations.
struct Factors {
  double scale = 1;
  SmallVector<const Term *> above, below;
};

} // namespace

/// See `Term::shape`.
static void findRepeats(Term &term, const View &view, const View &output,
                        ArrayRef<int64_t> loops) {
  SmallVector<size_t> order = llvm::to_vector(llvm::seq(loops.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return output.strides[a] > output.strides[b];
  });
  int64_t stride = product(dimsOf(view.source));
  Shape shape;
  Shape repeated;
  bool wasRepeated = false;
  for (size_t loop : order) {
    if (loops[loop] == 1)
      continue;
    bool isRepeated = view.strides[loop] == 0;
    stride /= isRepeated ? 1 : loops[loop];
    if (!isRepeated && view.strides[loop] != stride)
      return;
    if (shape.empty() || isRepeated != wasRepeated) {
      if (isRepeated)
        repeated.push_back(std::ssize(shape));
      shape.push_back(1);
    }
    shape.back() *= loops[loop];
    wasRepeated = isRepeated;
  }
  term = {.tensor = view.source, .shape = shape, .repeated = repeated};
}

Formula::Formula(mlir::Value result, BiasAxis bias)
    : product(result), bias(bias), terms(1) {
  contents[result] = &terms.front();
  types.insert(getElementTypeOrSelf(result));
}

const Term *Formula::termOf(OpOperand &operand) {
  auto op = cast<linalg::LinalgOp>(operand.getOwner());
  std::optional<View> output = viewOf(*op.getDpsInitOperand(0));
  Term term{.number = uniformValue(operand.get())};
  if (const Term *held = contents.lookup(operand.get())) {
    std::optional<View> view = viewOf(operand);
    if (view && output && view->strides == output->strides)
      return held;
    return &terms.emplace_back();
  }
  for (const auto &view : {viewThroughCopies(operand), viewOf(operand)}) {
    if (!view || !output || term.tensor)
      continue;
    if (!term.number)
      findRepeats(term, *view, *output, loopsOf(op));
    term.isRow = isBias(*view, *output, loopsOf(op), bias);
    term.isMatrix = view->strides == output->strides;
    if (term.isRow || term.isMatrix)
      term.tensor = view->source;
  }
  return &terms.emplace_back(term);
}

const Term *Formula::termOf(mlir::Value scalar, linalg::LinalgOp op,
                            DenseMap<mlir::Value, const Term *> &known) {
  if (const Term *term = known.lookup(scalar))
    return term;
  Operation *maker = scalar.getDefiningOp();
  std::optional<double> number = uniformValue(scalar);
  const Term *term = nullptr;
  if (number || scalar.getParentBlock() != op.getBlock()) {
    term = &terms.emplace_back(Term{.number = number});
  } else if (!maker) {
    term = termOf(op->getOpOperand(cast<BlockArgument>(scalar).getArgNumber()));
  } else if (isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp>(maker)) {
    // The kernel rounds once, at the end. `types` shows whether that will do.
    term = termOf(maker->getOperand(0), op, known);
    types.insert(scalar.getType());
  } else {
    Term node{maker};
    for (mlir::Value operand : maker->getOperands())
      node.operands.push_back(termOf(operand, op, known));
    term = &terms.emplace_back(node);
  }
  return known[scalar] = term;
}

/// A copy does not count, since the next product may read the copy's input.
bool computesElementwise(linalg::LinalgOp op) {
  return op.getNumDpsInits() == 1 && op.getNumReductionLoops() == 0 &&
         !isCopy(op) && op.getIndexingMapsArray().back().isPermutation() &&
         (op.hasPureTensorSemantics() || op.hasPureBufferSemantics()) &&
         llvm::all_of(*op.getBlock(),
                      [](Operation &inner) { return isPure(&inner); });
}

mlir::Value Formula::append(Operation *op) {
  if (isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op)) {
    const Term *held = contents.lookup(op->getOperand(0));
    if (!held)
      return {};
    contents[op->getResult(0)] = held;
    return op->getResult(0);
  }
  auto linalg = dyn_cast<linalg::LinalgOp>(op);
  if (!linalg || !computesElementwise(linalg))
    return {};
  DenseMap<mlir::Value, const Term *> known;
  const Term *yielded =
      termOf(linalg.getBlock()->getTerminator()->getOperand(0), linalg, known);
  contents[writtenBy(op)] = yielded;
  return writtenBy(op);
}

template <typename... Ops>
static bool is(const Term *term) {
  return isa_and_nonnull<Ops...>(term->op);
}

/// Allows for a constant that was rounded to bf16.
static bool isAbout(double value, double wanted) {
  return std::abs(value - wanted) <= 2e-4 * std::abs(wanted);
}

/// The operand of a binary term whose other operand is `number`.
static const Term *beside(const Term *term, double number) {
  for (int side : {0, 1})
    if (term->operands[side]->number == number)
      return term->operands[1 - side];
  return nullptr;
}

static void collect(const Term *term, bool inverted, int depth, Factors &all) {
  constexpr int kDeepest = 4;
  if (term->number) {
    all.scale *= inverted ? 1 / *term->number : *term->number;
  } else if (depth < kDeepest && is<arith::NegFOp>(term)) {
    all.scale = -all.scale;
    collect(term->operands[0], inverted, depth + 1, all);
  } else if (depth < kDeepest && is<arith::MulFOp, arith::DivFOp>(term)) {
    collect(term->operands[0], inverted, depth + 1, all);
    collect(term->operands[1], inverted != is<arith::DivFOp>(term), depth + 1,
            all);
  } else {
    (inverted ? all.below : all.above).push_back(term);
  }
}

static Factors factorsOf(const Term *term) {
  Factors all;
  collect(term, false, 0, all);
  return all;
}

/// Whether a term is 1 + Function(scale * x).
template <typename Function>
static bool isOnePlus(const Term *term, double scale, const Term *x) {
  const Term *call = is<arith::AddFOp>(term) ? beside(term, 1) : nullptr;
  if (!call || !is<Function>(call))
    return false;
  Factors argument = factorsOf(call->operands[0]);
  return isAbout(argument.scale, scale) && argument.below.empty() &&
         argument.above == SmallVector<const Term *>{x};
}

static bool isErfCurve(const Term *term, const Term *x) {
  return isOnePlus<math::ErfOp>(term, 1 / std::numbers::sqrt2, x);
}

/// Whether a term is 1 + tanh(slope (x + cubic x^3)).
static bool isTanhCurve(const Term *term, const Term *x) {
  const Term *call = is<arith::AddFOp>(term) ? beside(term, 1) : nullptr;
  if (!call || !is<math::TanhOp>(call))
    return false;
  // These two constants may be off by half a unit of a bf16.
  auto isNear = [](double value, double wanted) {
    return std::abs(value / wanted - 1) < 0x1p-8;
  };
  Factors outer = factorsOf(call->operands[0]);
  if (!isNear(outer.scale, kGeluSlope) || !outer.below.empty() ||
      outer.above.size() != 1 || !is<arith::AddFOp>(outer.above[0]))
    return false;
  ArrayRef<const Term *> sum = outer.above[0]->operands;
  Factors cubic = factorsOf(sum[sum[0] == x ? 1 : 0]);
  bool isCube = cubic.above == SmallVector<const Term *>(3, x) ||
                (cubic.above.size() == 1 &&
                 is<math::FPowIOp, math::PowFOp>(cubic.above[0]) &&
                 cubic.above[0]->operands[0] == x &&
                 cubic.above[0]->operands[1]->number == 3);
  return llvm::is_contained(sum, x) && isCube && cubic.below.empty() &&
         isNear(cubic.scale, kGeluCubic);
}

// Each `...Input` gives the x of which the term is a function, or null.

/// A gelu is x / 2 times a curve of x.
static const Term *geluInput(const Term *term,
                             bool (*isCurve)(const Term *, const Term *)) {
  Factors all = factorsOf(term);
  if (all.scale != 0.5 || all.above.size() != 2 || !all.below.empty())
    return nullptr;
  for (int side : {0, 1})
    if (isCurve(all.above[1 - side], all.above[side]))
      return all.above[side];
  return nullptr;
}

static const Term *siluInput(const Term *term) {
  Factors all = factorsOf(term);
  bool matches = all.scale == 1 && all.above.size() == 1 &&
                 all.below.size() == 1 &&
                 isOnePlus<math::ExpOp>(all.below[0], -1, all.above[0]);
  return matches ? all.above[0] : nullptr;
}

static bool isGreaterOrNan(const Term *test) {
  if (auto floats = dyn_cast_or_null<arith::CmpFOp>(test->op))
    return floats.getPredicate() == arith::CmpFPredicate::UGT ||
           floats.getPredicate() == arith::CmpFPredicate::UGE;
  auto integers = dyn_cast_or_null<arith::CmpIOp>(test->op);
  return integers && (integers.getPredicate() == arith::CmpIPredicate::sgt ||
                      integers.getPredicate() == arith::CmpIPredicate::sge);
}

/// Only the forms that keep a NaN, as the kernel does.
static const Term *reluInput(const Term *term) {
  if (is<arith::MaximumFOp, arith::MaxSIOp>(term))
    return beside(term, 0);
  if (!is<arith::SelectOp>(term))
    return nullptr;
  const Term *test = term->operands[0];
  const Term *x = term->operands[1];
  bool matches = isGreaterOrNan(test) && test->operands[0] == x &&
                 test->operands[1]->number == 0 &&
                 term->operands[2]->number == 0;
  return matches ? x : nullptr;
}

/// The last step that made a term, and the term before it.
static std::pair<Step, const Term *> lastStep(const Term *term) {
  if (is<arith::AddFOp, arith::AddIOp, arith::MulFOp>(term))
    for (int side : {0, 1})
      if (term->operands[side]->tensor)
        return {
            {is<arith::MulFOp>(term) ? "mul" : "add", *term->operands[side]},
            term->operands[1 - side]};
  if (const Term *x = geluInput(term, isTanhCurve))
    return {{"gelu_tanh"}, x};
  if (const Term *x = reluInput(term))
    return {{"relu"}, x};
  if (const Term *x = geluInput(term, isErfCurve))
    return {{"gelu"}, x};
  return {{"silu"}, siluInput(term)};
}

std::optional<std::vector<Step>> Formula::stepsTo(mlir::Value value) const {
  std::vector<Step> steps;
  for (const Term *term = contents.lookup(value); term != &terms.front();) {
    auto [step, before] = lastStep(term);
    if (!before)
      return std::nullopt;
    steps.insert(steps.begin(), step);
    term = before;
  }
  return steps;
}

std::optional<Step> Formula::onlyStepTo(mlir::Value value) const {
  const Term *term = contents.lookup(value);
  const Term *x = &terms.front();
  if (!term)
    return std::nullopt;
  if (is<arith::AddFOp, arith::MulFOp>(term)) {
    const char *name = is<arith::AddFOp>(term) ? "add" : "mul";
    for (int side : {0, 1}) {
      const Term *other = term->operands[1 - side];
      if (term->operands[side] == x && (other == x || other->tensor))
        return Step{name, other == x ? Term{.tensor = product} : *other};
      if (is<arith::MulFOp>(term) && other->tensor &&
          siluInput(term->operands[side]) == x)
        return Step{"silu_mul", *other};
    }
  }
  auto [step, before] = lastStep(term);
  return before == x && !step.addend && StringRef(step.name) != "gelu_tanh"
             ? std::optional(step)
             : std::nullopt;
}

bool Formula::roundsOnlyTo(Type type) const {
  return llvm::all_of(types, [&](Type held) {
    return held == type || held.isF32() || held.isInteger(32);
  });
}

} // namespace xetune
