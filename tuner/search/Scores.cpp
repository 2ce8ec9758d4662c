#include "tuner/search/Scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace xetune {

/// Indices into `trials`, fastest first.
static std::vector<size_t> choose(std::span<const Ranked> trials, size_t most) {
  std::vector<size_t> order(trials.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return trials[i].cost; });
  if (order.size() <= most)
    return order;

  // Without the last trials, a search would return to what just disappointed.
  size_t third = most / 3;
  std::vector<size_t> chosen;
  std::vector<size_t> others;
  for (size_t rank = 0; rank < order.size(); ++rank)
    (rank < third || order[rank] + third >= order.size() ? chosen : others)
        .push_back(rank);
  size_t room = most - chosen.size();
  for (size_t i = 1; i <= room; ++i)
    chosen.push_back(others[i * others.size() / room - 1]);
  std::ranges::sort(chosen);
  for (size_t &rank : chosen)
    rank = order[rank];
  return chosen;
}

Scored scoreTrials(std::span<const Ranked> trials, size_t most) {
  Scored scored;
  std::vector<double> times;
  for (size_t i : choose(trials, most)) {
    scored.points.push_back(trials[i].point);
    times.push_back(trials[i].cost);
  }
  scored.scores.resize(std::ssize(times));
  std::ranges::transform(times, scored.scores.begin(), [&](double time) {
    auto [first, last] = std::ranges::equal_range(times, time);
    return float((times.end() - last) - (first - times.begin()));
  });
  scored.scores.normalize();
  scored.scores *= std::sqrt(float(times.size()));
  return scored;
}

} // namespace xetune
