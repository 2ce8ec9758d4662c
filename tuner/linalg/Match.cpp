#include "tuner/linalg/Matchers.h"

#include "space/Error.h"
#include "tuner/linalg/Buffers.h"
#include "tuner/linalg/Sizes.h"

using namespace mlir;

namespace xetune {

void checkOperands(Operation *op, ValueRange operands) {
  if (op->getParentOfType<gpu::GPUModuleOp>() ||
      op->getParentOfType<gpu::LaunchOp>())
    throw InputError("it is inside a GPU kernel already");
  for (mlir::Value operand : operands) {
    auto type = dyn_cast<ShapedType>(operand.getType());
    if (!type)
      continue;
    if (!type.hasRank() || type.getNumDynamicDims() > kMostOpenSizes)
      throw InputError("it has more than two dynamic sizes in one operand; "
                       "specialize or collapse some");
    if (llvm::is_contained(type.getShape(), 0))
      throw InputError("it has no elements");
    if (isa<TensorType>(type) != (op->getNumResults() != 0))
      throw InputError("it mixes tensors and memrefs");
    if (auto tensor = dyn_cast<RankedTensorType>(type);
        tensor && tensor.getEncoding())
      throw InputError("a tensor of it has an encoding, and kernels take dense "
                       "ones");
  }
}

std::string whyUnusable(const Match &match) {
  for (const auto &[name, value] : match.tensors)
    if (isa<MemRefType>(value.getType()))
      if (const char *why = whyUnusable(value))
        return name + " " + why;
  return {};
}

mlir::Value writtenBy(Operation *op) {
  if (op->getNumResults() != 0)
    return op->getResult(0);
  return cast<DestinationStyleOpInterface>(op).getDpsInits().front();
}

bool asksForSize(Operation *op) {
  auto dim = dyn_cast<tensor::DimOp>(op);
  return dim && dim.getConstantIndex();
}

bool hidesIntermediates(const Match &match) {
  auto isPrivate = [&](mlir::Value value) {
    return llvm::all_of(value.getUsers(), [&](Operation *user) {
      return llvm::is_contained(match.ops, user) ||
             isa<memref::DeallocOp>(user) || asksForSize(user);
    });
  };
  return llvm::all_of(match.ops, [&](Operation *op) {
    mlir::Value written = writtenBy(op);
    bool isLocal = isa<TensorType>(written.getType()) ||
                   isa_and_nonnull<memref::AllocOp, memref::AllocaOp>(
                       written.getDefiningOp());
    return written == match.result() || (isLocal && isPrivate(written));
  });
}

std::vector<Match> matchKernels(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) { ops.push_back(op); });
  DenseMap<Operation *, Match> found;
  Claimed claimed;
  auto attempt = [&](Operation *op, const auto &matcher) {
    if (claimed.contains(op) || found.contains(op))
      return;
    try {
      std::optional<Match> match = matcher(op, claimed);
      if (!match)
        return;
      if (std::string why = whyUnusable(*match); !why.empty())
        throw InputError(why);
      claimed.insert_range(match->ops);
      found.try_emplace(op, std::move(*match));
    } catch (const InputError &error) {
      found.try_emplace(op, Match{op, error.what()});
    }
  };
  // Matchers that absorb the most ops run first, so an epilogue goes with its
  // matmul. Ops are visited from the last, so that a part of a function is not
  // matched as a kernel of its own.
  for (auto *matcher : {matchAttention, matchRmsnorm, matchRope})
    for (Operation *op : llvm::reverse(ops))
      attempt(op, matcher);
  for (Operation *op : ops)
    attempt(op, matchMatmul);
  for (Operation *op : llvm::reverse(ops))
    for (auto *matcher : {matchSingleOp, matchElementwise})
      attempt(op, matcher);

  std::vector<Match> matches;
  for (Operation *op : ops)
    if (auto each = found.find(op); each != found.end())
      matches.push_back(std::move(each->second));
  return matches;
}

} // namespace xetune
