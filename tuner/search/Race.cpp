#include "tuner/search/Race.h"

#include "measure/Statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace xetune {

using Samples = std::vector<double>;

constexpr size_t kScreenStep = 3;
constexpr size_t kMostScreenSamples = 12;
/// The best of many noisy medians is too low, so a candidate that is only this
/// much slower may still be better.
constexpr double kScreenMargin = 0.03;
/// An interval whose ends are within this ratio is narrow enough to rank by.
constexpr double kPrecise = 1.025;

constexpr double kFinalistMargin = 0.1;
constexpr size_t kMostFinalists = 12;
constexpr size_t kRoundSamples = 3;
/// No finalist leaves before its median has a confidence interval.
constexpr size_t kFewestRounds = 3;
constexpr size_t kMostFinalSamples = 750;
constexpr double kMostFinalMicroseconds = 60e6;
/// A difference below this is not worth more samples, nor a new winner.
constexpr double kTie = 0.005;
/// In standard errors. Finalists are compared after every round, which gives
/// chance many tries, so this is more than the usual 2.
constexpr double kConfidence = 2.5;

/// A confidence interval for the median. The spread comes from the median
/// deviation, which ignores the odd sample that an interrupt has stretched.
static Interval locate(Samples values) {
  // The standard error of a normal sample's median is 1.253 sigma over the root
  // of the count, and sigma is 1.483 median deviations.
  constexpr double kErrorPerDeviation = 1.253 * 1.483;
  double middle = median(values);
  for (double &value : values)
    value = std::abs(value - middle);
  // A few samples lie closer to their own median than to the true one.
  double count = std::max(1.0, double(values.size()) - 2);
  double doubt =
      kConfidence * kErrorPerDeviation * median(values) / std::sqrt(count);
  return {middle - doubt, middle + doubt};
}

/// By what fraction `a` is faster than `b`. Samples of the same round are
/// paired, which cancels whatever slowed the whole machine then.
static Interval leadOf(const Samples &a, const Samples &b) {
  Samples leads(std::min(a.size(), b.size()));
  for (size_t i = 0; i < leads.size(); ++i)
    leads[i] = a[i] == b[i] ? 0 : (b[i] - a[i]) / std::midpoint(a[i], b[i]);
  return locate(leads);
}

static void extend(Samples &samples, const Sampler &sample, size_t count) {
  Samples more = sample(count);
  samples.insert(samples.end(), more.begin(), more.end());
}

Samples screen(const Sampler &sample, std::optional<double> leader) {
  double bar = leader.value_or(HUGE_VAL) * (1 + kScreenMargin);
  Samples samples;
  while (samples.size() < kMostScreenSamples) {
    extend(samples, sample, kScreenStep);
    auto [low, high] = locate(samples);
    // Three samples say little of the noise, so the fastest must lose as well.
    bool loses = std::min(low, std::ranges::min(samples)) > bar;
    bool isPrecise = samples.size() > kScreenStep && high < low * kPrecise;
    if (loses || isPrecise)
      break;
  }
  return samples;
}

size_t finalistCount(const std::vector<double> &medians) {
  auto close = std::ranges::count_if(medians, [&](double time) {
    return time <= (1 + kFinalistMargin) * medians.front();
  });
  return std::min<size_t>(close, kMostFinalists);
}

static bool affordsRound(const Finals &finals, size_t running) {
  size_t count = running * kRoundSamples;
  double time = 0;
  for (const Samples &samples : finals.samples) {
    count += samples.size();
    time = std::accumulate(samples.begin(), samples.end(), time);
  }
  return count <= kMostFinalSamples && time < kMostFinalMicroseconds;
}

/// Drops the finalists that cannot beat the leader by more than a tie, and says
/// whether anything is left to decide. The incumbent stays to the end, so that
/// all of the winner's samples have a partner among its own.
static bool eliminate(std::vector<size_t> &running, const Finals &finals,
                      std::optional<size_t> incumbent) {
  bool undecided = false;
  std::erase_if(running, [&](size_t i) {
    if (i == finals.winner)
      return false;
    Interval lead = leadOf(finals.samples[finals.winner], finals.samples[i]);
    bool settled = i == incumbent ? lead.low > kTie || lead.high < 2 * kTie
                                  : lead.low > -kTie;
    undecided |= !settled;
    return settled && i != incumbent;
  });
  return undecided;
}

Finals runFinals(const std::vector<Sampler> &finalists,
                 std::optional<size_t> incumbent) {
  Finals finals{std::vector<Samples>(finalists.size()), 0};
  std::vector<size_t> running(finalists.size());
  std::iota(running.begin(), running.end(), 0);
  for (size_t round = 0; !running.empty(); ++round) {
    // Each round starts one finalist later, so that none always follows the
    // same one.
    for (size_t turn = 0; turn < running.size(); ++turn) {
      size_t i = running[(turn + round) % running.size()];
      extend(finals.samples[i], finalists[i], kRoundSamples);
    }
    finals.winner = std::ranges::min(
        running, {}, [&](size_t i) { return median(finals.samples[i]); });
    if (round + 1 < kFewestRounds)
      continue;
    if (!eliminate(running, finals, incumbent) ||
        !affordsRound(finals, running.size()))
      break;
  }
  if (incumbent &&
      leadOf(finals.samples[finals.winner], finals.samples[*incumbent]).low <=
          kTie)
    finals.winner = *incumbent;
  return finals;
}

} // namespace xetune
