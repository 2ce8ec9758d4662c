// Finds the matmuls in linalg, each with the ops that its kernel absorbs. The
// plugin and `xetune extract` share this, so that they see the same problems.
#pragma once

#include "space/Problem.h"
#include "tuner/linalg/Dialects.h"

namespace xetune {

struct Match {
  mlir::linalg::LinalgOp contraction;
  /// Why the op is left alone. If so, the fields below are empty.
  std::string refusal;

  /// Canonical.
  Problem problem;
  /// By the kernel's names for them. C is the memref to write, or the tensor to
  /// replace.
  std::map<std::string, mlir::Value> tensors;
  /// What C starts as, if the problem accumulates.
  mlir::Value initial;
  /// The ops that the kernel stands for, in order. It runs in the last's place.
  llvm::SmallVector<mlir::Operation *> ops;
};

/// One for each contraction, in order. No op belongs to two of them.
std::vector<Match> matchMatmuls(mlir::Operation *root);

} // namespace xetune
