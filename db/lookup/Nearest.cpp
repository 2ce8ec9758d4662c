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

/// The fraction by which a neighbour's winner is assumed to beat its estimate.
/// The default is the model's own first choice, so it would always win on
/// estimates alone. But the neighbour's search knew more than the model: a
/// device's times, or the machine code of this very config. That counts for
/// less the further away the neighbour is.
static double expectedGain(const Winners::Near &neighbour,
                           const Config &adapted) {
  constexpr double kMeasured = 0.08, kCompiled = 0.01;
  if (!neighbour.winner.series.device.isEstimate())
    return kMeasured / (1 + neighbour.distance);
  return adapted == neighbour.winner.config
             ? kCompiled / (1 + neighbour.distance)
             : 0;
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
    double expected = kernel.estimate(point).timeUs /
                      (1 + expectedGain(neighbour, kernel.toConfig(point)));
    // A tie with the default goes to the winner, whose like has been compiled.
    if (best.from ? expected < least : expected <= least) {
      least = expected;
      best = {.point = point, .from = &neighbour.winner};
    }
  }
  return best;
}

} // namespace xetune
