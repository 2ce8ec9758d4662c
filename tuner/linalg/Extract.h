// The problems in a file of linalg, for callers that do not include MLIR.
#pragma once

#include "space/Problem.h"

namespace xetune {

struct LinalgProblem {
  Problem problem;
  /// For an op that is left alone, its place and why.
  std::string refusal;
};

/// One for each op, out of MLIR text or bytecode. `dynamic` is the range of
/// each `?`, without which such ops are left alone.
std::vector<LinalgProblem> linalgProblems(const std::string &path,
                                          std::string_view contents,
                                          const std::string &dynamic);

} // namespace xetune
