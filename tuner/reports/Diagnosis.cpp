#include "tuner/reports/Diagnosis.h"

#include <algorithm>

namespace xetune {

Diagnosis diagnose(const Kernel &kernel, const Point &point,
                   const std::optional<BinaryInfo> &binary,
                   std::optional<double> gpuUs) {
  constexpr double kCostlySpill = 0.15, kMostError = 2;
  Estimate estimate = kernel.estimate(point, binary);
  // The other parts overlap, while a spill adds to the largest of them, unless
  // that is memory. So it is what to mend even where it is not the largest.
  Diagnosis found{.estimate = estimate,
                  .spillCostUs = std::clamp(
                      estimate.timeUs - estimate.launchUs - estimate.memoryUs,
                      0.0, estimate.spillUs),
                  .bottleneck = estimate.bottleneck()};
  if (found.spillCostUs > kCostlySpill * estimate.timeUs)
    found.bottleneck = "spill";
  else if (gpuUs && (*gpuUs > kMostError * estimate.timeUs ||
                     estimate.timeUs > kMostError * *gpuUs))
    found.bottleneck = kUnexplained;
  return found;
}

} // namespace xetune
