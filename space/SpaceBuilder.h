// Builds the legal space of a kernel knob by knob, so that no illegal
// combination is ever extended.
#pragma once

#include "space/Space.h"

namespace xetune {

/// Knob name to the only values that it may take.
using Narrowing = std::map<std::string, std::vector<int64_t>>;

bool inNarrowing(const Narrowing &narrowing, const Kernel &kernel,
                 const Point &point);

struct SpaceRequest {
  Narrowing narrowing;
  /// Keep the knobs that are not narrowed at their neutral values.
  bool neutralOnly = false;
  /// Offer this config's values beside the usual ones.
  std::optional<Point> include;
};

struct BuiltSpace {
  Space space;
  /// For an empty space, the rule that stopped the config that got furthest.
  std::optional<Violation> emptiedBy;
};

BuiltSpace buildSpace(const Kernel &kernel, const SpaceRequest &request = {});

/// Up to `count` random configs that pass the on-demand rules too. It gives up
/// where very few do.
std::vector<Point> sampleLegal(const Kernel &kernel, const Space &space,
                               size_t count, uint64_t seed = 0);

} // namespace xetune
