// What the trials of one series say about its space.
#pragma once

#include "db/storage/Records.h"

namespace xetune {

struct KnobEffect {
  std::string knob;
  /// Of the variance of the logarithm of the time, from 0 to 1.
  double share = 0;
  /// Other knobs that explain the same variance, so that these trials cannot
  /// tell them from this one.
  Strings confounded;
};

/// With fewer trials that passed, no knob is said to explain anything.
constexpr size_t kFewestTrialsForEffects = 12;

/// Each knob that varies among the trials that passed, by forward selection:
/// first the one that explains most, then the one that explains most of the
/// rest, for as long as that is significant. The shares add up to at most 1.
std::vector<KnobEffect> knobEffects(const std::vector<Trial> &trials);

struct FailureGroup {
  Status status;
  /// The first line of one trial's reason.
  std::string example;
  size_t count;
};

/// Reasons that differ only in their numbers count as one. The commonest is
/// first.
std::vector<FailureGroup> groupFailures(const std::vector<Trial> &trials);

} // namespace xetune
