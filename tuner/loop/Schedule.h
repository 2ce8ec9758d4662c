// Shares a run's time among its problems.
#pragma once

#include "tuner/loop/Context.h"

namespace xetune {

/// What a problem's search has cost and gained so far.
struct SearchProgress {
  double weight, bestUs;
  size_t trials;
  double seconds;
  /// The share of the best time that its latest slice of trials took off.
  double lastGain;
};

/// The weighted time that one more second of tuning is expected to save.
double expectedGainRate(const SearchProgress &progress);

/// Tunes every job, one at a time on each context, and gives each one's outcome
/// to `done`. That is so on Ctrl-C too, for the jobs that were begun, before
/// `Interrupted` goes on its way. The contexts call back from their own
/// threads.
void tuneAll(std::vector<DeviceContext> &contexts,
             const std::function<void(const Job &, const Outcome &)> &done);

} // namespace xetune
