#include "tuner/linalg/Trace.h"

#include "space/Error.h"
#include "tuner/linalg/Sizes.h"
#include "tuner/linalg/View.h"

using namespace mlir;

namespace xetune::trace {

Axes normalized(Axes axes) {
  for (Axis &axis : axes) {
    Axis joined;
    for (Run run : axis) {
      if (run.extent == 1)
        continue;
      if (!joined.empty() &&
          joined.back().extent * joined.back().stride == run.stride)
        joined.back().extent *= run.extent;
      else
        joined.push_back(run);
    }
    axis = joined;
  }
  return axes;
}

std::optional<Reading> wholeOf(mlir::Value tensor, size_t count) {
  if (!isa<TensorType>(tensor.getType()) || !isDense(tensor) ||
      dimsOf(tensor).size() < count)
    return std::nullopt;
  Shape dims = dimsOf(tensor);
  Axes axes(count + 1);
  int64_t stride = 1;
  for (size_t axis = count; axis > 0; --axis) {
    axes[axis] = {{.extent = dims.back(), .stride = stride}};
    stride *= dims.back();
    dims.pop_back();
  }
  axes[0] = {{.extent = product(dims), .stride = stride}};
  return Reading{tensor, normalized(axes)};
}

std::optional<Reading> across(const Reading &reading, OpOperand &from,
                              OpOperand &to, bool addsAxis) {
  std::optional<View> source = viewOf(from);
  std::optional<View> target = viewOf(to);
  auto op = cast<linalg::LinalgOp>(from.getOwner());
  if (!source || !target ||
      !op.getMatchingIndexingMap(&from).isProjectedPermutation(true))
    return std::nullopt;
  SmallVector<int64_t> loops = loopsOf(op);
  Reading result{to.get()};
  for (const Axis &axis : reading.axes) {
    Axis &moved = result.axes.emplace_back();
    for (Run run : axis) {
      // A run may span several loops.
      while (run.stride > 0 && run.extent > 1) {
        size_t loop = 0;
        while (loop < loops.size() &&
               (run.stride < source->strides[loop] ||
                run.stride >= source->strides[loop] * loops[loop]))
          ++loop;
        if (loop == loops.size())
          return std::nullopt;
        int64_t step = run.stride / source->strides[loop];
        int64_t extent = std::min(run.extent, loops[loop] / step);
        if (run.stride % source->strides[loop] ||
            loops[loop] % (step * extent) || run.extent % extent)
          return std::nullopt;
        moved.push_back(
            {.extent = extent, .stride = step * target->strides[loop]});
        run = {.extent = run.extent / extent, .stride = run.stride * extent};
      }
      moved.push_back(run);
    }
  }
  Axis added;
  for (size_t loop = loops.size(); loop-- > 0;)
    if (source->strides[loop] == 0 && loops[loop] > 1)
      added.push_back({.extent = loops[loop], .stride = target->strides[loop]});
  if (addsAxis)
    result.axes.push_back(added);
  else if (!added.empty())
    return std::nullopt;
  return Reading{result.tensor, normalized(result.axes)};
}

/// A reshape that splits or joins two `?` does not count: both are one prime.
static bool isReshape(Operation *op) {
  return isa_and_nonnull<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op) &&
         isDense(op->getOperand(0)) && isDense(op->getResult(0)) &&
         product(dimsOf(op->getOperand(0))) ==
             product(dimsOf(op->getResult(0)));
}

static linalg::LinalgOp asTensorOp(Operation *op) {
  auto linalg = dyn_cast_or_null<linalg::LinalgOp>(op);
  return linalg && linalg.hasPureTensorSemantics() && op->getNumResults() == 1
             ? linalg
             : linalg::LinalgOp();
}

static mlir::Value withoutCasts(mlir::Value scalar, Type type) {
  auto isKept = [&](Type held) { return held == type || held.isF32(); };
  Operation *op = scalar.getDefiningOp();
  bool isCast = isa_and_nonnull<arith::ExtFOp, arith::TruncFOp>(op) &&
                isKept(scalar.getType()) && isKept(op->getOperand(0).getType());
  return isCast ? withoutCasts(op->getOperand(0), type) : scalar;
}

static mlir::Value yieldedBy(linalg::LinalgOp op) {
  return op.getBlock()->getTerminator()->getOperand(0);
}

Element::Element(mlir::Value scalar, linalg::LinalgOp owner, Reading result,
                 Type type, bool isReduced)
    : type(type), owner(owner), result(std::move(result)),
      isReduced(isReduced) {
  if (std::optional<Reading> copied = enter(scalar))
    follow(*copied);
}

std::optional<Reading> Element::enter(mlir::Value scalar) {
  scalar = withoutCasts(scalar, type);
  number = uniformValue(scalar);
  if (number || scalar.getParentBlock() != owner.getBlock())
    return std::nullopt;
  op = scalar.getDefiningOp();
  if (op)
    return std::nullopt;
  OpOperand &input =
      owner->getOpOperand(cast<BlockArgument>(scalar).getArgNumber());
  number = uniformValue(input.get());
  if (number || owner.isDpsInit(&input))
    return std::nullopt;
  return across(result, *owner.getDpsInitOperand(0), input, isReduced);
}

void Element::follow(Reading reading) {
  holders.push_back(reading);
  Operation *maker = reading.tensor.getDefiningOp();
  if (isReshape(maker))
    return follow({maker->getOperand(0), reading.axes});
  linalg::LinalgOp linalg = asTensorOp(maker);
  if (!linalg || linalg.getNumReductionLoops() > 0)
    return;
  owner = linalg;
  result = std::move(reading);
  isReduced = false;
  if (std::optional<Reading> copied = enter(yieldedBy(linalg)))
    follow(*copied);
}

Element Element::operand(unsigned index) const {
  return {op->getOperand(index), owner, result, type, isReduced};
}

Element Element::unscaled(double &factor) const {
  for (const auto &[rest, other] : commuted<arith::MulFOp>())
    if (other.number)
      return rest.unscaled(factor *= *other.number);
  if (is<arith::DivFOp>())
    if (std::optional<double> divisor = operand(1).number)
      return operand(0).unscaled(factor /= *divisor);
  return *this;
}

mlir::Value Element::tensorWith(const Axes &axes) const {
  for (const Reading &holder : llvm::reverse(holders))
    if (getElementTypeOrSelf(holder.tensor) == type &&
        holder.axes == normalized(axes))
      return holder.tensor;
  return {};
}

std::optional<Element> Element::summand() const {
  linalg::LinalgOp sum =
      holders.empty() ? linalg::LinalgOp()
                      : asTensorOp(holders.back().tensor.getDefiningOp());
  if (!sum || sum.getNumReductionLoops() == 0 ||
      uniformValue(sum.getDpsInits().front()) != 0)
    return std::nullopt;
  mlir::Value total = sum.getMatchingBlockArgument(sum.getDpsInitOperand(0));
  auto add = yieldedBy(sum).getDefiningOp<arith::AddFOp>();
  if (!add || !llvm::is_contained(add->getOperands(), total))
    return std::nullopt;
  return Element(add->getOperand(add.getLhs() == total ? 1 : 0), sum,
                 holders.back(), type, true);
}

OpOperand *onlyUse(mlir::Value tensor) {
  auto uses = llvm::make_filter_range(tensor.getUses(), [](OpOperand &use) {
    return !asksForSize(use.getOwner());
  });
  return llvm::hasSingleElement(uses) ? &*uses.begin() : nullptr;
}

SmallVector<Reading> copiesOf(const Reading &reading, Type type) {
  SmallVector<Reading> all = {reading};
  while (OpOperand *use = onlyUse(all.back().tensor)) {
    Operation *user = use->getOwner();
    linalg::LinalgOp copy = asTensorOp(user);
    std::optional<Reading> next;
    if (isReshape(user))
      next = {user->getResult(0), all.back().axes};
    else if (copy && copy.getNumReductionLoops() == 0 && copy.isDpsInput(use) &&
             withoutCasts(yieldedBy(copy), type) ==
                 copy.getMatchingBlockArgument(use))
      next = across(all.back(), *use, *copy.getDpsInitOperand(0));
    if (!next || user->getBlock() != use->get().getParentBlock())
      break;
    all.push_back({user->getResult(0), next->axes});
  }
  return all;
}

void absorbProducers(Match &match, const Claimed &claimed) {
  Operation *last = match.result().getDefiningOp();
  SetVector<Operation *> ops(match.ops.begin(), match.ops.end());
  ops.insert(last);
  auto isInput = [&](mlir::Value value) {
    return llvm::is_contained(llvm::make_second_range(match.tensors), value);
  };
  auto isHidden = [&](Operation *user) {
    return ops.contains(user) || asksForSize(user);
  };
  // Each op is tried again for each of its users, and taken with the last.
  for (size_t next = 0; next < ops.size(); ++next)
    for (mlir::Value operand : ops[next]->getOperands())
      if (Operation *maker = operand.getDefiningOp();
          maker && isa<TensorType>(operand.getType()) && !isInput(operand) &&
          !claimed.contains(maker) && maker->getBlock() == last->getBlock() &&
          llvm::all_of(maker->getUsers(), isHidden))
        if (auto linalg = dyn_cast<DestinationStyleOpInterface>(ops[next]);
            !linalg || llvm::is_contained(linalg.getDpsInputs(), operand))
          ops.insert(maker);
  match.ops = ops.takeVector();
  llvm::sort(match.ops, std::mem_fn(&Operation::isBeforeInBlock));
}

std::optional<Match> completed(Match match, const Claimed &claimed) {
  try {
    checkOperands(match.anchor, match.result());
    match.problem = checkedProblem(match);
  } catch (const InputError &) {
    return std::nullopt;
  }
  absorbProducers(match, claimed);
  return match;
}

} // namespace xetune::trace
