#include "tuner/search/Replay.h"

#include <algorithm>
#include <queue>

namespace xetune {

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
