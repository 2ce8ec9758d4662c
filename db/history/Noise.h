// How much a track's time varies when nothing has changed.
#pragma once

#include "db/history/Statistics.h"
#include "db/history/Tracks.h"

namespace xetune {

using stats::Segment;
using stats::Variance;

/// Variances are of the logarithm of a run's time.
struct Noise {
  Variance betweenRuns;
  /// The part of that which the samples of a usual run account for.
  double withinRun = 0;
  /// Whether the times are computed, so that every difference is real.
  bool exact = false;

  /// The relative standard deviation between runs, which is 0 if exact.
  double deviation() const;
  /// What `run` adds to `betweenRuns`, if its samples are unusually scattered.
  double excess(const HistoryRun &run) const;
};

/// One for each track, from its runs before its last label and from the other
/// tracks of its device.
std::vector<Noise> estimateNoise(const std::vector<Track> &tracks);

} // namespace xetune
