#include "db/lookup/Nearest.h"

#include "space/Explain.h"
#include "space/Likeliest.h"

#include <algorithm>

namespace xetune {

/// What the kernel has of another problem's config.
static Point ownPart(Config config, const Kernel &kernel) {
  std::erase_if(config, [&](const auto &knob) {
    const auto &[name, value] = knob;
    return !std::ranges::count(kernel.knobs, name, &Knob::name) || value < 0 ||
           value > INT32_MAX;
  });
  return kernel.withNeutrals(kernel.toPoint(config));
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
  std::vector<Point> wanted;
  for (const Winners::Near &neighbour : neighbours)
    wanted.push_back(ownPart(neighbour.winner.config, kernel));
  BuiltSpace built = buildLikeliest(kernel, {}, wanted);
  Adapted best{.point = defaultConfig(kernel, built)};
  double least = kernel.estimate(best.point).timeUs;
  for (size_t i = 0; const Winners::Near &neighbour : neighbours) {
    Point point = built.space.nearest(wanted[i++]).value();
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
