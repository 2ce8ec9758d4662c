// The problems in a file of linalg, for callers that do not include MLIR.
#pragma once

#include "space/Problem.h"

namespace xetune {

struct Extraction {
  struct Found {
    Problem problem;
    /// How many ops pose it.
    int64_t count;
  };
  /// In the order of their first ops.
  std::vector<Found> problems;
  /// For each op that is left alone, its place and why.
  Strings refusals;
};

/// Reads MLIR text or bytecode. A path of "-" is standard input. `dynamic` is
/// the range of each `?`, without which such ops are left alone.
Extraction extractProblems(const std::string &path, const std::string &dynamic);

} // namespace xetune
