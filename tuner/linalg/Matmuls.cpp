// Reads a contraction or a convolution, and its consumers, as one kernel.
#include "space/Error.h"
#include "tuner/linalg/Buffers.h"
#include "tuner/linalg/Contraction.h"
#include "tuner/linalg/Epilogue.h"
#include "tuner/linalg/Matchers.h"
#include "tuner/linalg/Sizes.h"
#include "tuner/linalg/Trace.h"

using namespace mlir;

namespace xetune {

/// This is enough for the longest epilogue, even with one op for each scalar
/// operation.
constexpr size_t kMostOps = 48;

/// The fill that clears a memref for `op`, if nothing else uses it in between.
static Operation *clearingFill(Operation *op, mlir::Value buffer) {
  do
    op = op->getPrevNode();
  while (op && !mayTouch(op, buffer));
  auto fill = dyn_cast_or_null<linalg::LinalgOp>(op);
  bool clears =
      fill && filledValue(fill) == 0 && fill.getDpsInits()[0] == buffer;
  return clears ? op : nullptr;
}

static BiasAxis biasAxisOf(const Match &match) {
  const Problem &problem = match.problem;
  if (problem.kernel != "conv2d")
    return {.length = problem.get<int64_t>("n")};
  Shape y = dimsOf(cast<linalg::LinalgOp>(match.anchor).getDpsInits().front());
  return {.length = problem.get<int64_t>("filters"),
          .stride =
              problem.get<std::string>("layout") == "nchw" ? y[2] * y[3] : 1};
}

/// The vector that the op's initial tensor repeats, if it does.
static mlir::Value initialBias(linalg::LinalgOp op, BiasAxis axis) {
  OpOperand &initial = *op.getDpsInitOperand(0);
  std::optional<View> source = viewThroughCopies(initial);
  std::optional<View> output = viewOf(initial);
  if (source && output && source->source != initial.get() &&
      isBias(*source, *output, loopsOf(op), axis))
    return source->source;
  return {};
}

static Match matchFactors(linalg::LinalgOp op) {
  bool isConvolution = !looksLikeContraction(op);
  auto [problem, a, b] =
      (isConvolution ? readConvolution : readContraction)(op);
  Match match{.anchor = op,
              .problem = problem,
              .tensors = {{isConvolution ? "X" : "A", a},
                          {isConvolution ? "W" : "B", b}},
              .output = isConvolution ? "Y" : "C",
              .ops = {op}};
  if (!isConvolution)
    matchWeights(match);
  if (match.problem.kernel == "matmul" &&
      getElementTypeOrSelf(a) != getElementTypeOrSelf(b))
    throw InputError("its inputs are " + typeName(getElementTypeOrSelf(a)) +
                     " and " + typeName(getElementTypeOrSelf(b)) +
                     "; cast them to one type");
  return match;
}

/// The product and what it starts from, without its consumers.
static Match matchProduct(linalg::LinalgOp op) {
  Match match = matchFactors(op);
  mlir::Value initial = op.getDpsInits().front();
  match.tensors[match.output] = writtenBy(op);
  if (op.hasPureBufferSemantics()) {
    if (Operation *fill = clearingFill(op, initial))
      match.ops.insert(match.ops.begin(), fill);
    else
      match.initial = initial;
  } else if (uniformValue(initial) != 0) {
    if (auto bias = initialBias(op, biasAxisOf(match))) {
      match.tensors["bias"] = bias;
      match.problem.keys["epilogue"] = Strings{"bias"};
    } else {
      match.initial = initial;
    }
  }
  if (match.problem.kernel == "matmul") {
    match.problem.keys["accumulate"] = bool(match.initial);
  } else if (match.initial) {
    match.tensors["D"] = std::exchange(match.initial, {});
    match.problem.keys["epilogue"] = Strings{"add"};
  }
  match.problem.keys["out"] = typeName(getElementTypeOrSelf(initial));
  match.problem = checkedProblem(match);
  return match;
}

static bool isEpilogueOperand(const std::string &name) {
  return name == "bias" || name == "D" || name == "E";
}

/// The first op after `ops` that uses a tensor of theirs.
static Operation *nextUser(ArrayRef<Operation *> ops) {
  Operation *next = nullptr;
  for (Operation *op : ops)
    for (Operation *user : op->getUsers())
      if (user->getBlock() == op->getBlock() && !asksForSize(user) &&
          ops.back()->isBeforeInBlock(user) &&
          (!next || user->isBeforeInBlock(next)))
        next = user;
  return next;
}

/// The next op that does more to memory than allocate some.
static Operation *nextAccess(Operation *op) {
  do
    op = op->getNextNode();
  while (op && (isMemoryEffectFree(op) ||
                hasSingleEffect<MemoryEffects::Allocate>(op)));
  return op;
}

/// Whether the kernel finds in its inputs what the separate ops would have.
static bool keepsInputs(const Match &match) {
  auto contraction = cast<linalg::LinalgOp>(match.anchor);
  mlir::Value product = contraction.getDpsInits().front();
  if (match.initial && match.result() != product)
    return false;
  for (Operation *op : match.ops) {
    mlir::Value written = cast<linalg::LinalgOp>(op).getDpsInits().front();
    for (const auto &[name, input] : match.tensors) {
      // A contraction's result may not overlap its inputs, so these need no
      // check.
      bool promised = written == product && !isEpilogueOperand(name);
      if (name != match.output && !promised && mayOverlap(written, input))
        return false;
    }
  }
  return true;
}

/// Gives the addend its place among the kernel's tensors, and names the step.
static const char *placeAddend(Match &match, const Term &addend,
                               bool multiplies) {
  auto takes = [&](const char *name) {
    return match.tensors.try_emplace(name, addend.tensor).first->second ==
           addend.tensor;
  };
  if (multiplies)
    return addend.isMatrix && takes("E") ? "mul" : nullptr;
  if (addend.isRow && takes("bias"))
    return "bias";
  return addend.isMatrix && takes("D") ? "add" : nullptr;
}

/// `match` with the epilogue that leads to `output`, if a kernel can do that.
static std::optional<Match> withEpilogue(Match match, const Formula &formula,
                                         mlir::Value output) {
  std::optional<std::vector<Step>> steps = formula.stepsTo(output);
  if (!steps)
    return std::nullopt;
  Strings names = match.problem.get<Strings>("epilogue");
  for (const Step &step : *steps) {
    const char *name = step.addend ? placeAddend(match, *step.addend,
                                                 StringRef(step.name) == "mul")
                                   : step.name;
    if (!name)
      return std::nullopt;
    names.emplace_back(name);
  }
  match.tensors[match.output] = output;

  Type out = getElementTypeOrSelf(output);
  for (const auto &[name, tensor] : match.tensors)
    if (isEpilogueOperand(name) && getElementTypeOrSelf(tensor) != out)
      return std::nullopt;
  if (match.initial && getElementTypeOrSelf(match.initial) != out)
    return std::nullopt;
  if (!formula.roundsOnlyTo(out) || !hidesIntermediates(match) ||
      !whyUnusable(match).empty() ||
      (isa<MemRefType>(output.getType()) && !keepsInputs(match)))
    return std::nullopt;

  match.problem.keys["out"] = typeName(out);
  match.problem.keys["epilogue"] = names;
  try {
    match.problem = checkedProblem(match);
  } catch (const InputError &) {
    return std::nullopt; // The family has no such type, or fewer steps.
  }
  return match;
}

/// Absorbs the longest run of consumers that makes an epilogue. A shorter run
/// may not be an epilogue, as the first half of a gelu is not.
static Match withConsumers(Match product, const Claimed &claimed) {
  Match best = product;
  bool onTensors = isa<TensorType>(product.result().getType());
  Formula formula(product.result(), biasAxisOf(product));
  while (product.ops.size() < kMostOps) {
    Operation *next =
        onTensors ? nextUser(product.ops) : nextAccess(product.ops.back());
    mlir::Value output =
        next && !claimed.contains(next) ? formula.append(next) : nullptr;
    if (!output || isa<TensorType>(output.getType()) != onTensors)
      break;
    product.ops.push_back(next);
    if (std::optional<Match> longer = withEpilogue(product, formula, output))
      best = *longer;
  }
  return best;
}

std::optional<Match> matchMatmul(Operation *op, const Claimed &claimed) {
  auto linalg = dyn_cast<linalg::LinalgOp>(op);
  if (!linalg || !(looksLikeContraction(linalg) ||
                   isa<linalg::ConvolutionOpInterface>(op)))
    return std::nullopt;
  Match match = withConsumers(matchProduct(linalg), claimed);
  if (match.problem.kernel != "matmul" && linalg.hasPureTensorSemantics())
    trace::absorbProducers(match, claimed);
  return match;
}

} // namespace xetune
