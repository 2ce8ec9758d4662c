// Reads one linalg op as C += A B.
#pragma once

#include "space/Problem.h"
#include "tuner/linalg/View.h"

namespace xetune {

struct Contraction {
  /// Sizes, transposes and `dtype`. Not yet canonical.
  Problem problem;
  /// The op's inputs, or what they are transposes or broadcasts of.
  mlir::Value a, b;
};

/// Whether a user would call the op a contraction, and expect a word on it.
bool looksLikeContraction(mlir::linalg::LinalgOp op);

/// Throws `InputError` with the reason if the op is no matmul of ours.
Contraction readContraction(mlir::linalg::LinalgOp op);

bool multipliesAndAdds(mlir::linalg::LinalgOp op);

/// Like `readContraction`. Its `a` and `b` are X and W.
Contraction readConvolution(mlir::linalg::LinalgOp op);

std::string typeName(mlir::Type type);

} // namespace xetune
