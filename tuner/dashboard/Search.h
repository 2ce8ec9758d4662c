// What the trials of one series say about its space.
#pragma once

#include "db/Records.h"

namespace xetune {

struct KnobEffect {
  std::string knob;
  /// Of the variance of the logarithm of the time, from 0 to 1.
  double share;
};

/// For each knob that varies among the trials that passed, how much it explains
/// alone, beyond what chance would. The largest is first.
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
