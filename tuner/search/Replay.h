// Runs a strategy against recorded times in place of a device.
#pragma once

#include "tuner/search/Strategy.h"

#include <unordered_map>

namespace xetune {

/// A search space in which every config has been timed already.
struct Recording {
  Space space;
  /// Nothing for a config that failed.
  std::unordered_map<Point, std::optional<double>, PointHash> times;
  double optimum;
  /// The names of the knobs.
  Strings parameters;
};

/// Another device's recording of the same kernel, as an earlier search that has
/// tried all of it. Throws `InputError` unless the same parameters vary.
RelatedSearch asRelated(const Recording &other, const Recording &recording);

/// After each trial, the optimum's time over the best time so far; 0 while all
/// have failed. It is shorter than `budget` if the space runs out. Up to
/// `inFlight` proposals await their times at once, as with that many workers.
std::vector<double> replay(Strategy &strategy, const Recording &recording,
                           size_t budget, size_t inFlight = 1);

} // namespace xetune
