// Finds the configs that a cost function likes best, without listing the space.
#pragma once

#include "space/Space.h"

namespace xetune {

using CostFunction = std::function<double(const Point &)>;

struct Ranked {
  double cost;
  Point point;
};

/// The kernel's estimate before compilation, in microseconds.
CostFunction modelCost(const Kernel &kernel);

/// The best config of each of the `count` most promising blocks, best first.
/// Unlike `bestConfigs`, no two differ only in loads or prefetches.
std::vector<Ranked> bestOfBlocks(const Space &space, const CostFunction &cost,
                                 size_t count);

/// The `count` best configs, best first. Exact for a small space; in a large
/// one, the outcome of a best-first search from `bestOfBlocks`.
std::vector<Ranked> bestConfigs(const Space &space, const CostFunction &cost,
                                size_t count);

} // namespace xetune
