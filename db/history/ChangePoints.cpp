#include "db/history/ChangePoints.h"

#include <algorithm>
#include <cmath>

namespace xetune {

/// Earlier runs are split into segments at steps of this many standard errors.
constexpr double kStepErrors = 4.5;
constexpr size_t kFewestForDrift = 6;
/// A slowdown with this p-value is worth timing again.
constexpr double kSuspectPValue = 0.025;

double weightOfAge(size_t age, size_t oldest) {
  double total = 1 / double(oldest); // This term is the drift's weight.
  for (size_t each = 1; each <= oldest; ++each)
    total += 1 / double(each);
  return 1 / double(age) / total;
}

static double stepPenalty(const Noise &noise) {
  return kStepErrors * kStepErrors * noise.betweenRuns.value;
}

std::vector<Segment> segmentsOf(std::span<const double> logs,
                                const Noise &noise) {
  return stats::fitSegments(logs, stepPenalty(noise));
}

namespace {
/// Some runs, to be averaged.
struct Sample {
  double count = 0, sum = 0, excess = 0;

  double mean() const { return sum / count; }
  void add(const Sequence &sequence, size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      ++count;
      sum += sequence.logs[i];
      excess += sequence.excess[i];
    }
  }
};
} // namespace

static Sample sampleOf(const Sequence &sequence, size_t begin, size_t end) {
  Sample sample;
  sample.add(sequence, begin, end);
  return sample;
}

static Sample sampleBefore(const Sequence &sequence,
                           const std::vector<Segment> &segments, size_t end) {
  Sample sample;
  for (const Segment &segment : segments)
    sample.add(sequence, segment.begin, std::min(segment.end, end));
  return sample;
}

/// How much slower `later` is than `earlier`, in standard errors.
static double tStatistic(const Sample &earlier, const Sample &later,
                         const Noise &noise) {
  auto variance = [&](const Sample &sample) {
    return (noise.betweenRuns.value + sample.excess / sample.count) /
           sample.count;
  };
  return (later.mean() - earlier.mean()) /
         std::sqrt(variance(earlier) + variance(later));
}

static double pValue(const Change &change, const Noise &noise) {
  // Most changes are nowhere near, and the distribution is slow to evaluate.
  if (std::abs(change.tStatistic) < 1)
    return 1;
  return stats::tTestPValue(std::abs(change.tStatistic),
                            noise.betweenRuns.degrees);
}

static bool isLarge(double logRatio, const Threshold &threshold) {
  return std::abs(std::expm1(logRatio)) >= threshold.minChange;
}

/// The segments that make up the time to keep to. It follows a lasting gain, so
/// that losing the gain is a regression, and never follows a loss, so that a
/// regression stands until it is mended or accepted.
static std::vector<Segment> baselineOf(const Sequence &sequence,
                                       const std::vector<Segment> &segments,
                                       const Noise &noise) {
  std::vector<Segment> baseline;
  Sample sample;
  for (const Segment &segment : segments) {
    Sample own = sampleOf(sequence, segment.begin, segment.end);
    double t = baseline.empty() ? 0 : tStatistic(sample, own, noise);
    if (t < -kStepErrors && (noise.exact || segment.size() > 1)) {
      baseline = {segment};
      sample = own;
    } else if (std::abs(t) <= kStepErrors) {
      baseline.push_back(segment);
      sample.add(sequence, segment.begin, segment.end);
    }
  }
  return baseline;
}

/// Whether the latest timings contradict a change that the runs before them
/// show: a fix, or a fluke that timing again did not repeat.
static bool isOver(const Change &change, const Sequence &sequence,
                   const Noise &noise, const Threshold &threshold) {
  constexpr double kContradiction = 2.6;
  size_t latest = std::min(sequence.newest + 1, sequence.size() - 1);
  if (change.begin == latest)
    return false;
  Sample earlier = sampleOf(sequence, change.begin, latest);
  Sample later = sampleOf(sequence, latest, sequence.size());
  double direction = std::copysign(1, change.size);
  double left = later.mean() - change.baseline;
  return direction * tStatistic(earlier, later, noise) < -kContradiction &&
         (direction * left < 0 || !isLarge(left, threshold));
}

/// A step at each run from `from` to the last label.
static std::vector<Change> stepsOf(const Sequence &sequence,
                                   const std::vector<Segment> &baseline,
                                   size_t from, const Noise &noise) {
  std::vector<Change> steps;
  for (size_t begin = from; begin <= sequence.newest; ++begin) {
    Sample before = sampleBefore(sequence, baseline, begin);
    if (before.count == 0)
      continue;
    Sample after = sampleOf(sequence, begin, sequence.size());
    size_t age = sequence.newest - begin + 1;
    steps.push_back({.begin = begin,
                     .baseline = before.mean(),
                     .size = after.mean() - before.mean(),
                     .tStatistic = tStatistic(before, after, noise),
                     .weight = weightOfAge(age, sequence.newest)});
  }
  return steps;
}

/// Whether a few long segments fit the runs from `begin` on better than a line.
/// Many short ones are just another way to draw a drift.
static bool isStaircase(const Sequence &sequence, size_t begin,
                        const Noise &noise) {
  auto logs = std::span(sequence.logs).subspan(begin);
  std::vector<Segment> segments = segmentsOf(logs, noise);
  if (segments.size() * kFewestForDrift > logs.size())
    return false;
  double squares = double(segments.size() - 1) * stepPenalty(noise);
  for (const Segment &segment : segments)
    for (double value : logs.subspan(segment.begin, segment.size()))
      squares += std::pow(value - segment.mean, 2);
  return squares < stats::fitLine(logs).squares;
}

/// A steady rise from `begin` on, unless one step fits better by more than
/// `slack`.
static std::optional<Change> driftOf(const Sequence &sequence, size_t begin,
                                     const Noise &noise, double slack) {
  auto logs = std::span(sequence.logs).subspan(begin);
  if (logs.size() < kFewestForDrift)
    return std::nullopt;
  stats::Line line = stats::fitLine(logs);
  if (line.last <= line.first ||
      line.squares > stats::oneStepSquares(logs) + slack)
    return std::nullopt;
  // A spike tilts the line too, and leaves residuals well above the noise.
  double variance =
      std::max(noise.betweenRuns.value, line.squares / double(logs.size() - 2));
  double rise = line.last - line.first;
  return Change{.isDrift = true,
                .begin = begin + 1,
                .baseline = line.first,
                .size = rise,
                .tStatistic = rise / std::sqrt(variance * line.riseVariance),
                .weight = weightOfAge(sequence.newest, sequence.newest)};
}

/// Goes back over the earlier segments that were slow already.
static size_t onsetOf(const Change &step, const std::vector<Segment> &segments,
                      const Threshold &threshold) {
  size_t begin = step.begin;
  for (size_t i = segments.size(); i-- > 1;)
    if (double size = segments[i].mean - step.baseline;
        segments[i].begin < begin && segments[i].end >= begin && size > 0 &&
        isLarge(size, threshold))
      begin = segments[i].begin;
  return begin;
}

/// Where a slowdown began, if a ramp fits it better than a step. This dates a
/// change that is already proven, and is no test of its own.
static std::optional<size_t> rampOf(const Sequence &sequence, size_t begin,
                                    const Noise &noise) {
  auto logs = std::span(sequence.logs).subspan(begin);
  std::optional<stats::Ramp> ramp = stats::fitRamp(logs, kFewestForDrift);
  // A ramp has one more parameter than a step, which is charged for as in the
  // Bayesian information criterion. Two clear steps are no ramp either.
  double penalty = std::log(double(logs.size())) * noise.betweenRuns.value;
  if (!ramp || ramp->squares + penalty >= stats::oneStepSquares(logs) ||
      ramp->squares > 2 * double(logs.size()) * noise.betweenRuns.value)
    return std::nullopt;
  return begin + ramp->begin;
}

ChangeTest testForChange(const Sequence &sequence, const Noise &noise,
                         const Threshold &threshold) {
  std::vector<Segment> segments =
      segmentsOf(std::span(sequence.logs).first(sequence.newest), noise);
  std::vector<Segment> baseline = baselineOf(sequence, segments, noise);
  auto holds = [&](const Change &change) {
    return isLarge(change.size, threshold) &&
           !isOver(change, sequence, noise, threshold);
  };
  auto isSignificant = [&](const Change &change) {
    return holds(change) &&
           pValue(change, noise) <= threshold.significance * change.weight;
  };

  std::vector<Change> steps =
      stepsOf(sequence, baseline, segments.back().begin, noise);
  ChangeTest test{.baseline = steps.back().baseline,
                  .baselineBegin = baseline.front().begin};
  std::optional<Change> &found = test.change;
  std::erase_if(steps, std::not_fn(holds));
  if (std::ranges::any_of(steps, isSignificant))
    found = std::ranges::max(steps, {}, [](const Change &step) {
      return std::abs(step.tStatistic);
    });
  if (!found || found->size > 0) {
    // A step chooses its place, and so fits noise better than a line can.
    double slack = found ? 0 : 4 * noise.betweenRuns.value;
    if (auto drift = driftOf(sequence, test.baselineBegin, noise, slack);
        drift && isSignificant(*drift) &&
        !(found && isStaircase(sequence, test.baselineBegin, noise)))
      found = drift;
  }

  if (!found) {
    test.suspect = std::ranges::any_of(steps, [&](const Change &step) {
      return step.begin == sequence.newest && step.size > 0 &&
             pValue(step, noise) <= kSuspectPValue;
    });
  } else if (found->size > 0) {
    std::optional<size_t> ramp = rampOf(sequence, test.baselineBegin, noise);
    if (!found->isDrift) {
      found->isDrift = ramp.has_value();
      found->begin = ramp.value_or(onsetOf(*found, segments, threshold));
    } else if (ramp >= test.baselineBegin + kFewestForDrift) {
      // The line was fitted through a flat stretch too.
      found->begin = *ramp;
      found->baseline = sampleOf(sequence, test.baselineBegin, *ramp).mean();
    }
  }
  return test;
}

} // namespace xetune
