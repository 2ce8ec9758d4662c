// Lower bounds of estimates, with which most tilings need never be built.
#pragma once

#include "space/Kernel.h"
#include "space/Residency.h"

namespace xetune {

/// No launch with this grid and these steps takes less, in any register mode,
/// if it asks at least as much of each resource and prefetches no further.
double leastLaunchUs(Work work, const Target &target,
                     const Exchange &exchange = {});

struct TilingBound {
  /// The leading knobs that say enough about a tiling to rule out most.
  size_t outerKnobs;
  /// At most the estimate of `Space::Block::base` for each block of the usual
  /// space that agrees with a point on its first `known` knobs. Those are the
  /// outer knobs, or all of group 0.
  std::function<double(const Point &, size_t known)> leastUs;
};

/// For a `Kernel` with thousands of tilings, and no rules on demand.
class Bounded {
public:
  virtual ~Bounded() = default;
  /// It keeps a reference to the kernel.
  virtual TilingBound tilingBound() const = 0;
};

} // namespace xetune
