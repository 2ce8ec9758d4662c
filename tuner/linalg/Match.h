// Finds the ops that a kernel can stand for, each with those that it absorbs.
// The plugin and `xetune extract` share this, so that they see the same
// problems.
#pragma once

#include "space/Problem.h"
#include "tuner/linalg/Dialects.h"

namespace xetune {

struct Match {
  /// The op that carries the config and gets the remarks.
  mlir::Operation *anchor;
  /// Why the op is left alone. If so, the fields below are empty.
  std::string refusal;

  /// Canonical. If it has ranges, `spanning` gives them their ends.
  Problem problem;
  /// By the kernel's names for them. Indices may be of any integer type.
  std::map<std::string, mlir::Value> tensors;
  /// For a tensor that the kernel holds otherwise than the program, writes the
  /// ops that convert it. For an output, it is its own inverse.
  using Conversion =
      std::function<mlir::Value(mlir::ImplicitLocOpBuilder &, mlir::Value)>;
  std::map<std::string, Conversion> conversions;
  /// The name of the memref to write, or of the tensor to replace.
  std::string output = "Y";
  /// What the output starts as, if the problem accumulates.
  mlir::Value initial;
  /// The ops that the kernel stands for, in order. It runs in the last's place.
  llvm::SmallVector<mlir::Operation *> ops;

  mlir::Value result() const { return tensors.at(output); }
};

/// A match's problem, where its `?` may be any size of `ends`, such as
/// "1..8192". Several that make up one size do so together.
Problem spanning(Problem problem, const std::string &ends);

/// Whether the op only reads a size of a tensor, which outlives a match's ops.
bool asksForSize(mlir::Operation *op);

/// In the order of their anchors. No op belongs to two of them.
std::vector<Match> matchKernels(mlir::Operation *root);

} // namespace xetune
