#include "db/history/Statistics.h"

#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace xetune::stats {

namespace math = boost::math;

double mean(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / double(values.size());
}

double robustDeviation(std::vector<double> values) {
  constexpr double kDeviationsPerMad = 1.4826;
  if (values.size() < 2)
    return 0;
  double plain = std::sqrt(math::statistics::sample_variance(values));
  double middle = median(values);
  for (double &value : values)
    value = std::abs(value - middle);
  return std::min(plain, kDeviationsPerMad * median(std::move(values)));
}

double tTestPValue(double t, double degrees) {
  return cdf(complement(math::students_t(degrees), t));
}

double fTestPValue(double ratio, double numerator, double denominator) {
  return std::isinf(ratio)
             ? 0
             : cdf(complement(math::fisher_f(numerator, denominator), ratio));
}

Variance pool(Variance a, Variance b) {
  double degrees = a.degrees + b.degrees;
  if (degrees == 0)
    return {};
  return {.value = (a.value * a.degrees + b.value * b.degrees) / degrees,
          .degrees = degrees};
}

/// How far the logarithm of an estimate lies from that of the true variance, on
/// average.
static double logBias(double degrees) {
  return math::digamma(degrees / 2) - std::log(degrees / 2);
}

/// The distribution that the true variances seem to be drawn from, by the
/// moments of the estimates' logarithms.
static Variance commonPrior(std::span<const Variance> estimates) {
  constexpr size_t kFewest = 8;
  std::vector<double> logs;
  double scatterByChance = 0;
  double allDegrees = 0;
  for (const Variance &estimate : estimates) {
    if (estimate.degrees == 0)
      continue;
    logs.push_back(std::log(estimate.value) - logBias(estimate.degrees));
    scatterByChance += math::trigamma(estimate.degrees / 2);
    allDegrees += estimate.degrees;
  }
  if (logs.size() < kFewest)
    return {};
  // Only scatter beyond what chance gives, by a standard error, shows that the
  // true variances differ.
  auto count = double(logs.size());
  double scatter = math::statistics::sample_variance(logs) -
                   scatterByChance / count * (1 + std::sqrt(2 / count));
  // This inverts trigamma(degrees / 2) closely, and errs towards less trust.
  // The cap is there because a scatter near 0 is itself only an estimate.
  double degrees =
      std::min(allDegrees / 4, scatter > 0 ? 2 / scatter : allDegrees);
  return {.value = std::exp(mean(logs) + logBias(degrees)), .degrees = degrees};
}

static bool isOutlier(Variance estimate, Variance prior) {
  // To be wrongly taken for quiet causes false alarms, so it takes more proof.
  constexpr double kNoisier = 1e-3;
  constexpr double kQuieter = 1e-6;
  if (estimate.degrees == 0)
    return false;
  double below = cdf(math::fisher_f(estimate.degrees, prior.degrees),
                     estimate.value / prior.value);
  return below < kQuieter || 1 - below < kNoisier;
}

void shrink(std::span<Variance> estimates) {
  Variance prior = commonPrior(estimates);
  if (prior.degrees == 0)
    return;
  for (Variance &estimate : estimates)
    if (!isOutlier(estimate, prior))
      estimate = pool(estimate, prior);
}

namespace {
/// The mean and the sum of squares of any range, in constant time.
class Sums {
public:
  explicit Sums(std::span<const double> values)
      : origin(values.empty() ? 0 : values.front()) {
    // Measuring from the first value keeps the squares from cancelling.
    for (double value : values) {
      sums.push_back(sums.back() + (value - origin));
      squareSums.push_back(squareSums.back() + std::pow(value - origin, 2));
    }
  }

  double mean(size_t begin, size_t end) const {
    return origin + (sums[end] - sums[begin]) / double(end - begin);
  }

  double squares(size_t begin, size_t end) const {
    double sum = sums[end] - sums[begin];
    return squareSums[end] - squareSums[begin] -
           sum * sum / double(end - begin);
  }

private:
  double origin;
  std::vector<double> sums = {0}, squareSums = {0};
};
} // namespace

std::vector<Segment> fitSegments(std::span<const double> values,
                                 double penalty) {
  // Optimal partitioning. Splitting in halves, the usual shortcut, misses a
  // spike in the middle of a long segment.
  Sums sums(values);
  std::vector<double> cost(values.size() + 1, INFINITY);
  std::vector<size_t> lastBegin(values.size() + 1);
  cost[0] = 0;
  for (size_t end = 1; end <= values.size(); ++end)
    for (size_t begin = 0; begin < end; ++begin)
      if (double total = cost[begin] + sums.squares(begin, end) + penalty;
          total < cost[end]) {
        cost[end] = total;
        lastBegin[end] = begin;
      }
  std::vector<Segment> segments;
  for (size_t end = values.size(); end > 0; end = lastBegin[end])
    segments.push_back({.begin = lastBegin[end],
                        .end = end,
                        .mean = sums.mean(lastBegin[end], end)});
  std::ranges::reverse(segments);
  return segments;
}

double oneStepSquares(std::span<const double> values) {
  Sums sums(values);
  double least = INFINITY;
  for (size_t step = 1; step < values.size(); ++step)
    least = std::min(least,
                     sums.squares(0, step) + sums.squares(step, values.size()));
  return least;
}

Line fitLine(std::span<const double> values) {
  double centre = mean(values);
  double half = double(values.size() - 1) / 2;
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (double x = -half; double value : values) {
    xx += x * x;
    xy += x * (value - centre);
    yy += std::pow(value - centre, 2);
    ++x;
  }
  double slope = xy / xx;
  return {.first = centre - slope * half,
          .last = centre + slope * half,
          .squares = yy - slope * xy,
          .riseVariance = 4 * half * half / xx};
}

std::optional<Ramp> fitRamp(std::span<const double> values, size_t shortest) {
  size_t count = values.size();
  Sums sums(values);
  double centre = sums.mean(0, count);
  std::optional<Ramp> best;
  // The regressor is 0 before `begin`, and gains 1 at each position up to
  // `last`, so its sums follow from those of the ramp that is one shorter.
  for (size_t begin = 1; begin < count; ++begin) {
    double x = 0;
    double xx = 0;
    double xy = 0;
    for (size_t last = begin; last < count; ++last) {
      auto raised = double(count - last);
      x += raised;
      xx += raised * double(2 * (last - begin) + 1);
      xy += raised * (sums.mean(last, count) - centre);
      double squares =
          sums.squares(0, count) - xy * xy / (xx - x * x / double(count));
      if (last - begin + 1 >= shortest && xy > 0 &&
          (!best || squares < best->squares))
        best = Ramp{.begin = begin, .squares = squares};
    }
  }
  return best;
}

} // namespace xetune::stats
