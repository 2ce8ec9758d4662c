// What each of a model's problems takes: tuned, by default and at the roofline.
#pragma once

#include "db/lookup/Lookup.h"

namespace xetune {

struct ProblemTimes {
  struct Time {
    double us;
    bool isMeasured;
  };
  /// Of one call, with the config that `lookup` gives and with the one that it
  /// would give without a database.
  Time tuned, untuned;
  /// The target's peak arithmetic or memory speed allows no less.
  double rooflineUs;
  /// How many configs have been tried.
  size_t trials = 0;
};

/// `kernel` is not a range, but may be pinned. `answer` is the lookup's for it,
/// and `defaults` the untuned table of its range.
ProblemTimes timesOf(const Kernel &kernel, const Answer &answer,
                     const DispatchTable &defaults,
                     const std::vector<std::unique_ptr<Database>> &databases);

} // namespace xetune
