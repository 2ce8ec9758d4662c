#include "tuner/search/Replay.h"
#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>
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
