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
  /// The parameters that never vary, and so are in no point.
  Config constants;
  /// The parameters whose values are not all integers, and have been numbered.
  Strings numbered;
};

/// The cost model's time for each config of a recording whose parameters are
/// knobs of a kernel. The other knobs are completed as `explain` does.
struct RecordedEstimates {
  /// Throws `InputError` if a parameter is no knob, or no config is legal.
  RecordedEstimates(const Recording &recording, const Kernel &kernel);

  /// Infinite for a config that is not legal.
  std::unordered_map<Point, double, PointHash> times;
  /// Why each of those is not.
  std::vector<Violation> refusals;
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
