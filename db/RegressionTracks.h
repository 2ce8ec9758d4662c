// The history, in the form that regression detection reads.
#pragma once

#include "db/Records.h"

#include <functional>
#include <memory>
#include <set>

namespace xetune {

/// A history entry without what it shares with its track, so that years of
/// them fit in memory.
struct HistoryRun {
  std::string label, recorded;
  Status status = Status::Ok;
  std::string reason;
  /// Positive, unless the run has no time.
  double timeUs = 0;
  /// The relative standard deviation of the samples, without their outliers.
  double spread = 0;
  size_t samples = 0;
  std::string binaryHash;
  std::optional<BinaryInfo> binary;
  std::shared_ptr<const Tools> tools = std::make_shared<const Tools>();

  bool timed() const { return timeUs > 0; }
};

/// The runs of one config of a series, oldest first. There is at least one.
struct Track {
  Series series;
  Config config;
  std::vector<HistoryRun> runs;
  /// The labels at which a new baseline starts.
  std::set<std::string> accepted;

  const std::string &lastLabel() const { return runs.back().label; }
};

HistoryRun toRun(const HistoryEntry &entry);

/// The tracks of each series in a database file that `wanted` agrees to. Those
/// of one series are next to each other.
std::vector<Track>
readTracks(const std::string &path,
           const std::function<bool(const Series &)> &wanted);

/// Every label, in the order in which each was last recorded.
std::vector<std::string> orderedLabels(const std::vector<Track> &tracks);

/// Drops what each track that has `label` recorded after it.
void rewindTo(std::vector<Track> &tracks, const std::string &label);

} // namespace xetune
