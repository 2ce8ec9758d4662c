// Completes and judges a config as a user types it.
#pragma once

#include "space/Ranking.h"
#include "space/SpaceBuilder.h"

namespace xetune {

struct Explanation {
  /// The completed config. If it is illegal, some knobs may still be unset.
  Point point;
  /// Empty when the config is legal.
  std::vector<Violation> reasons;
};

/// Knobs left out take their neutral value, or else the best-ranked legal one.
Explanation explain(const Kernel &kernel, const Config &typed);

/// The legal config that changes `typed` least. A custom kernel may have none.
std::optional<Point> nearestLegal(const Kernel &kernel, const Point &typed);

/// The cost model's first `count` choices in a space of the kernel. Where rules
/// are checked on demand, it chooses from a sample.
std::vector<Ranked> bestLegal(const Kernel &kernel, const Space &space,
                              size_t count);

/// The cost model's first choice. Throws `CandidateError` if none is legal.
Point defaultConfig(const Kernel &kernel);
/// For a caller that has the kernel's whole space at hand.
Point defaultConfig(const Kernel &kernel, const BuiltSpace &built);

/// The family's summary, and then each knob that is off its neutral value.
std::string summaryOf(const Kernel &kernel, const Point &point);

} // namespace xetune
