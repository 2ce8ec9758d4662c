// Runs a strategy against recorded times in place of a device.
#pragma once

#include "tuner/search/Recording.h"
#include "tuner/search/Strategy.h"

namespace xetune {

/// After each trial, the optimum's time over the best time so far; 0 while all
/// have failed. It is shorter than `budget` if the space runs out. Up to
/// `inFlight` proposals await their times at once, as with that many workers.
std::vector<double> replay(Strategy &strategy, const Recording &recording,
                           size_t budget, size_t inFlight = 1);

} // namespace xetune
