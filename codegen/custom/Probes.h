// Small kernels that each try one thing that xetune assumes of a GPU. The `cpu`
// device embodies the assumptions, so its result is the expected one.
#pragma once

#include "space/Problem.h"
#include "space/Target.h"

namespace xetune {

struct Probe {
  std::string name;
  /// The assumption that a failure disproves. Its outputs are named for the
  /// message or the built-in that writes them.
  std::string assumption;
  Problem problem;
};

std::vector<Probe> probesFor(const Architecture &architecture);

} // namespace xetune
