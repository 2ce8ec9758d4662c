// The matchers of the families, and the checks that they share. A matcher gives
// nothing for an op that is not of its kind, and throws `InputError` with the
// reason for one that is, but that no kernel can stand for.
#pragma once

#include "tuner/linalg/Match.h"

namespace xetune {

/// The ops that belong to a match already.
using Claimed = llvm::DenseSet<mlir::Operation *>;

/// A softmax between two contractions.
std::optional<Match> matchAttention(mlir::Operation *op,
                                    const Claimed &claimed);
/// Both of these are read from their last op.
std::optional<Match> matchRmsnorm(mlir::Operation *op, const Claimed &claimed);
std::optional<Match> matchRope(mlir::Operation *op, const Claimed &claimed);
/// A contraction or a convolution, and the consumers that make an epilogue.
std::optional<Match> matchMatmul(mlir::Operation *op, const Claimed &claimed);
/// An elementwise op, and the producers that make one function with it.
std::optional<Match> matchElementwise(mlir::Operation *op,
                                      const Claimed &claimed);
/// A gather, concat, pack, unpack or softmax.
std::optional<Match> matchSingleOp(mlir::Operation *op, const Claimed &);

/// Makes the match of a contraction a scaled matmul, if its B is decoded or
/// widened from a narrower type.
void matchWeights(Match &match);

/// Refuses an op in a kernel, with too many `?`, or on tensors and memrefs.
void checkOperands(mlir::Operation *op, mlir::ValueRange operands);

/// Why a kernel cannot take one of the match's memrefs. Empty if it can.
std::string whyUnusable(const Match &match);

/// Whether nobody misses the values in between, which the kernel never stores.
bool hidesIntermediates(const Match &match);

/// The tensor that an op gives, or the memref that it writes.
mlir::Value writtenBy(mlir::Operation *op);

} // namespace xetune
