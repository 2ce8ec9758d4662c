// Why a kernel takes the time that it does.
#pragma once

#include "space/Kernel.h"

namespace xetune {

struct Diagnosis {
  Estimate estimate;
  /// What scratch memory adds to the estimate.
  double spillCostUs;
  /// One of the estimate's parts, or `kUnexplained`.
  std::string bottleneck;
};

/// The bottleneck of a kernel whose measured time is far from its estimate.
constexpr const char *kUnexplained = "unknown";

/// `gpuUs` is the kernel's time on the target GPU, if that is known.
Diagnosis diagnose(const Kernel &kernel, const Point &point,
                   const std::optional<BinaryInfo> &binary,
                   std::optional<double> gpuUs);

} // namespace xetune
