#include "tuner/search/Race.h"

#include "measure/Statistics.h"

#include <algorithm>

namespace xetune {

static void extend(std::vector<double> &samples, const Sampler &sample,
                   size_t count) {
  std::ranges::copy(sample(count), std::back_inserter(samples));
}

std::vector<double> screen(const Sampler &sample,
                           std::optional<double> leader) {
  std::vector<double> samples = sample(3);
  if (!leader || std::ranges::min(samples) < 1.1 * *leader)
    extend(samples, sample, 7);
  return samples;
}

size_t finalistCount(const std::vector<double> &medians) {
  auto close = std::ranges::count_if(
      medians, [&](double time) { return time < 1.1 * medians.front(); });
  return std::min<size_t>(close, 5);
}

Finals runFinals(const std::vector<Sampler> &finalists,
                 std::optional<size_t> holder) {
  Finals finals{std::vector<std::vector<double>>(finalists.size()), 0};
  for (int round = 0; round < 10; ++round)
    for (size_t i = 0; i < finalists.size(); ++i)
      extend(finals.samples[i], finalists[i], 3);
  finals.winner = std::ranges::min_element(finals.samples, {}, median) -
                  finals.samples.begin();
  if (holder && medianInterval(finals.samples[finals.winner]).high >=
                    median(finals.samples[*holder]))
    finals.winner = *holder;
  return finals;
}

} // namespace xetune
