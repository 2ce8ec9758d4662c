#include "measure/Statistics.h"

#include <boost/math/distributions/binomial.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace xetune {

Interval medianInterval(std::vector<double> samples) {
  std::ranges::sort(samples);
  // The number of samples below the true median is binomial.
  boost::math::binomial below(double(samples.size()), 0.5);
  size_t dropped = 0;
  while (cdf(below, double(dropped + 1)) <= 0.025)
    ++dropped;
  return {.low = samples[dropped],
          .high = samples[samples.size() - 1 - dropped]};
}

std::optional<double> driftBetween(const std::vector<double> &earlier,
                                   const std::vector<double> &later) {
  Interval a = medianInterval(earlier);
  Interval b = medianInterval(later);
  double change = median(later) / median(earlier) - 1;
  if (std::abs(change) > 0.05 && (a.high < b.low || b.high < a.low))
    return change;
  return std::nullopt;
}

/// Ranks about zero, with ties sharing their mean.
static std::vector<double> centredRanks(const std::vector<double> &values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  for (double value : values) {
    auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
    ranks.push_back(double((first - sorted.begin()) - (sorted.end() - last)));
  }
  return ranks;
}

double rankCorrelation(const std::vector<double> &a,
                       const std::vector<double> &b) {
  std::vector<double> x = centredRanks(a);
  std::vector<double> y = centredRanks(b);
  auto dot = [](const auto &u, const auto &v) {
    return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
  };
  double spread = std::sqrt(dot(x, x) * dot(y, y));
  return spread == 0 ? 0 : dot(x, y) / spread;
}

} // namespace xetune
