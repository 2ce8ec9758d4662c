// Tests a sequence of times for a step or a drift.
#pragma once

#include "db/history/Noise.h"

namespace xetune {

/// Timed runs, oldest first.
struct Sequence {
  /// For each run, the logarithm of its time, and `Noise::excess`.
  std::vector<double> logs, excess;
  /// Where the runs of the last label begin.
  size_t newest = 0;

  size_t size() const { return logs.size(); }
};

/// What a change must pass to be reported.
struct Threshold {
  /// The smallest relative change that matters.
  double minChange;
  /// The significance level, which all the tests of one sequence share.
  double significance;
};

struct Change {
  bool isDrift = false;
  /// The position of the first run that has it.
  size_t begin;
  /// The logarithms of the time before it, and of the ratio.
  double baseline, size;
  /// `size` in standard errors.
  double tStatistic;
  /// Its share of the significance level.
  double weight;
};

struct ChangeTest {
  /// The logarithm of the time to keep to, and the position of its first run.
  double baseline;
  size_t baselineBegin;
  std::optional<Change> change;
  /// Without a change: whether the last label is slow enough to time again.
  bool suspect = false;
};

/// For a sequence that has runs before its last label.
ChangeTest testForChange(const Sequence &sequence, const Noise &noise,
                         const Threshold &threshold);

/// The share of the significance level that goes to a step which the last `age`
/// runs show, where the oldest possible step has the age `oldest`.
///
/// A step of half the size takes four times the runs to show, and there is no
/// reason to favour one size over another. So each doubling of age gets the
/// same share, which makes the weights proportional to 1 / age. A drift spans
/// the whole history, and has the weight of the oldest step.
double weightOfAge(size_t age, size_t oldest);

/// The flat stretches that fit the logarithms of some times.
std::vector<Segment> segmentsOf(std::span<const double> logs,
                                const Noise &noise);

} // namespace xetune
