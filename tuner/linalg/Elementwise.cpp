// Reads elementwise ops as one function of one tensor, or of two.
#include "space/Error.h"
#include "tuner/linalg/Buffers.h"
#include "tuner/linalg/Contraction.h"
#include "tuner/linalg/Epilogue.h"
#include "tuner/linalg/Matchers.h"
#include "tuner/linalg/Sizes.h"

using namespace mlir;

namespace xetune {

/// This is enough for a gelu, even with one op for each scalar operation and
/// cast.
constexpr size_t kMostOps = 16;

/// The tensors or memrefs whose elements the op's body reads.
static SmallVector<mlir::Value> readBy(Operation *op) {
  auto linalg = cast<linalg::LinalgOp>(op);
  SmallVector<mlir::Value> read;
  for (OpOperand &operand : op->getOpOperands())
    if (isa<ShapedType>(operand.get().getType()) &&
        linalg.payloadUsesValueFromOperand(&operand) &&
        !uniformValue(operand.get()))
      read.push_back(operand.get());
  return read;
}

/// `last` and the nearest elementwise ops that feed it, in order.
static SmallVector<Operation *> withProducers(Operation *last,
                                              const Claimed &claimed) {
  SetVector<Operation *> ops;
  ops.insert(last);
  for (size_t next = 0; next < ops.size() && ops.size() < kMostOps; ++next)
    for (mlir::Value value : readBy(ops[next]))
      if (auto maker = value.getDefiningOp<linalg::LinalgOp>();
          maker && computesElementwise(maker) && !claimed.contains(maker) &&
          maker->getBlock() == last->getBlock())
        ops.insert(maker);
  SmallVector<Operation *> ordered = ops.takeVector();
  llvm::sort(ordered, std::mem_fn(&Operation::isBeforeInBlock));
  return ordered;
}

/// Those of `ops` that depend on `x`, if together they are a function of it.
/// The problem is not yet canonical.
static std::optional<Match> functionOf(mlir::Value x,
                                       ArrayRef<Operation *> ops) {
  Match match{.anchor = ops.back(),
              .problem = {"elementwise"},
              .tensors = {{"X", x}, {"Y", writtenBy(ops.back())}}};
  auto type = cast<ShapedType>(match.result().getType());
  Formula formula(x, {.length = product(dimsOf(match.result()))});
  for (Operation *op : ops) {
    bool depends = llvm::any_of(readBy(op), [&](mlir::Value value) {
      return value == x || llvm::is_contained(match.ops, value.getDefiningOp());
    });
    if (depends && formula.append(op))
      match.ops.push_back(op);
  }
  std::optional<Step> step = formula.onlyStepTo(match.result());
  if (!step || !formula.roundsOnlyTo(type.getElementType()) ||
      !hidesIntermediates(match))
    return std::nullopt;
  if (step->addend)
    match.tensors["Z"] = step->addend->tensor;
  for (const auto &[name, tensor] : match.tensors)
    if (getElementTypeOrSelf(tensor) != type.getElementType())
      return std::nullopt;
  match.problem.keys = {{"op", step->name},
                        {"shape", dimsOf(match.result())},
                        {"dtype", typeName(type.getElementType())}};
  if (step->addend && !step->addend->repeated.empty()) {
    // A range of sizes has two axes, and a kernel in place would see its own
    // writes.
    if ((!type.hasStaticShape() && step->addend->shape.size() > 2) ||
        match.tensors["Z"] == match.result())
      return std::nullopt;
    match.problem.keys["shape"] = step->addend->shape;
    match.problem.keys["broadcast"] = step->addend->repeated;
  }
  return match;
}

std::optional<Match> matchElementwise(Operation *op, const Claimed &claimed) {
  auto last = dyn_cast<linalg::LinalgOp>(op);
  if (!last || !computesElementwise(last) || last.getNumLoops() == 0 ||
      !viewOf(*last.getDpsInitOperand(0)))
    return std::nullopt;
  SmallVector<Operation *> ops = withProducers(op, claimed);
  std::optional<Match> best;
  for (Operation *reader : ops)
    for (mlir::Value x : readBy(reader))
      if (std::optional<Match> match = functionOf(x, ops);
          match && (!best || match->ops.size() > best->ops.size() ||
                    // Of two readings of one op, X is its first operand.
                    (match->ops == best->ops && x == readBy(op).front())))
        best = std::move(match);
  if (!best)
    return std::nullopt;

  checkOperands(op, op->getOperands());
  best->problem = checkedProblem(*best);
  // A kernel reads an element before it writes it, so it can work in place.
  mlir::Value written = best->result();
  for (const auto &[name, buffer] : best->tensors)
    if (isa<MemRefType>(written.getType()) && buffer != written &&
        mayOverlap(buffer, written))
      throw InputError(name + " may overlap Y without being Y");
  return best;
}

} // namespace xetune
