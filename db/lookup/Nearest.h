// The answer for a problem that nobody has tuned.
#pragma once

#include "db/lookup/Winners.h"
#include "space/Kernel.h"

#include <span>

namespace xetune {

struct Adapted {
  Point point;
  /// The winner that it comes from. Null for the default config.
  const Winner *from = nullptr;
};

/// Adapts each neighbour's winner to the kernel, and weighs them against the
/// default config on the cost model. Throws `CandidateError` if no config is
/// legal.
Adapted bestAdapted(const Kernel &kernel,
                    std::span<const Winners::Near> neighbours);

} // namespace xetune
