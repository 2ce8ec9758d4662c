#include "db/lookup/Nearest.h"

#include "space/Explain.h"
#include "space/SpaceBuilder.h"

#include <algorithm>

namespace xetune {

/// The config among those worth trying here that is most like another
/// problem's.
static Point adapt(Config config, const Kernel &kernel, const Space &space) {
  std::erase_if(config, [&](const auto &knob) {
    const auto &[name, value] = knob;
    return !std::ranges::count(kernel.knobs, name, &Knob::name) || value < 0 ||
           value > INT32_MAX;
  });
  return space.nearest(kernel.withNeutrals(kernel.toPoint(config))).value();
}

/// How much faster than its estimate a neighbour's winner is taken to be. The
/// default is the model's own first choice, so a slower estimate is worth
/// taking only for what the model does not know: a device's times. That
/// knowledge fades with the distance.
static double credit(const Winners::Near &neighbour) {
  constexpr double kMeasured = 0.08;
  bool estimated = neighbour.winner.series.device.kind == DeviceId::Model;
  return estimated ? 0 : kMeasured / (1 + neighbour.distance);
}

Adapted bestAdapted(const Kernel &kernel,
                    std::span<const Winners::Near> neighbours) {
  BuiltSpace built = buildSpace(kernel);
  Adapted best{.point = defaultConfig(kernel, built)};
  double least = kernel.estimate(best.point).timeUs;
  for (const Winners::Near &neighbour : neighbours) {
    Point point = adapt(neighbour.winner.config, kernel, built.space);
    if (!kernel.violations(point).empty())
      continue;
    double expected = kernel.estimate(point).timeUs / (1 + credit(neighbour));
    // A tie with the default goes to the winner, whose like has been compiled.
    if (best.from ? expected < least : expected <= least) {
      least = expected;
      best = {.point = point, .from = &neighbour.winner};
    }
  }
  return best;
}

} // namespace xetune
