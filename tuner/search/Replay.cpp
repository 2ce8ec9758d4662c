#include "tuner/search/Replay.h"
#include "space/Error.h"
#include "space/Explain.h"
#include "space/Text.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace xetune {

/// As `tune` counts another target and another device.
constexpr double kDistanceOfAnotherGpu = 1.5;

RelatedSearch asRelated(const Recording &other, const Recording &recording) {
  const Strings &names = recording.parameters;
  if (!std::ranges::is_permutation(other.parameters, names))
    throw InputError(cat("its parameters are ", join(other.parameters),
                         ", and not ", join(names)));
  RelatedSearch search{.distance = kDistanceOfAnotherGpu};
  other.space.forEach([&](const Point &theirs) {
    Point point = theirs;
    for (size_t knob = 0; knob < names.size(); ++knob)
      point[knob] = theirs[std::ranges::find(other.parameters, names[knob]) -
                           other.parameters.begin()];
    if (std::optional<double> time = other.times.at(theirs))
      search.trials.push_back({*time, point});
    return true;
  });
  std::ranges::stable_sort(search.trials, {}, &Ranked::cost);
  return search;
}

RecordedEstimates::RecordedEstimates(const Recording &recording,
                                     const Kernel &kernel) {
  if (!recording.numbered.empty())
    throw InputError(cat("a knob's values are integers, unlike those of ",
                         join(recording.numbered)));
  Config config = recording.constants;
  recording.space.forEach([&](const Point &point) {
    for (size_t i = 0; const std::string &name : recording.parameters)
      config[name] = point[i++];
    auto [completed, reasons] = explain(kernel, config);
    times[point] =
        reasons.empty() ? kernel.estimate(completed).timeUs : INFINITY;
    if (!reasons.empty())
      refusals.push_back(reasons.front());
    return true;
  });
  if (refusals.size() == times.size())
    throw InputError(cat("no config is legal for this problem [",
                         refusals.front().rule,
                         "]: ", refusals.front().message));
}

std::vector<double> replay(Strategy &strategy, const Recording &recording,
                           size_t budget, size_t inFlight) {
  std::vector<double> progress;
  std::queue<Point> pending;
  double best = 0;
  while (true) {
    while (pending.size() < std::min(inFlight, budget - progress.size())) {
      std::optional<Point> point = strategy.propose();
      if (!point)
        break;
      pending.push(*point);
    }
    if (pending.empty())
      return progress;
    std::optional<double> time = recording.times.at(pending.front());
    strategy.report(pending.front(), time);
    pending.pop();
    if (time)
      best = std::max(best, recording.optimum / *time);
    progress.push_back(best);
  }
}

} // namespace xetune
