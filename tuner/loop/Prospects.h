// What a search of estimates can still gain. The model that ranks the configs
// also judges them, so all that compiling one can show is that its machine code
// is better or worse than the model expected.
#pragma once

#include "space/Kernel.h"

#include <cmath>

namespace xetune {

class Prospects {
public:
  /// Keeps a reference to `kernel`.
  explicit Prospects(const Kernel &kernel) : kernel(kernel) {}

  void add(const Point &point, std::optional<double> timeUs,
           const std::optional<BinaryInfo> &binary) {
    if (!timeUs)
      return;
    bestUs = std::min(bestUs, *timeUs);
    // A spill is an accident, and says nothing about the other configs.
    if (binary && binary->spillBytes + binary->privateBytes > 0)
      return;
    ++known;
    leastRatio = std::min(leastRatio, *timeUs / kernel.estimate(point).timeUs);
  }

  /// A config's time if compiling improves on its estimate as much as it has
  /// for any config so far.
  double hopeUs(const Point &point) const {
    return kernel.estimate(point).timeUs *
           (known < 2 ? std::min(leastRatio, 1.0) : leastRatio);
  }

  /// Whether that would beat the best by enough to matter.
  bool couldWin(const Point &point) const {
    constexpr double kLeastGain = 1.01;
    return hopeUs(point) * kLeastGain < bestUs;
  }

private:
  const Kernel &kernel;
  double bestUs = INFINITY;
  /// The least ratio of a trial's time to its estimate before compiling, among
  /// the `known` trials.
  double leastRatio = INFINITY;
  size_t known = 0;
};

} // namespace xetune
