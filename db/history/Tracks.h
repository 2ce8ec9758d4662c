// The history, in the form that regression detection reads.
#pragma once

#include "db/storage/Records.h"

#include <functional>
#include <memory>
#include <set>
#include <span>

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
  /// The revision that ran. Runs of one revision share the pointer.
  std::shared_ptr<const Problem> problem;

  bool timed() const { return timeUs > 0; }
};

/// The runs of one config of a series, oldest first. There is at least one.
struct Track {
  /// For a kernel whose source was edited, that of the newest revision.
  Series series;
  Config config;
  std::vector<HistoryRun> runs;
  /// The labels at which a new baseline starts.
  std::set<std::string> accepted;

  const std::string &lastLabel() const { return runs.back().label; }
};

HistoryRun toRun(const HistoryEntry &entry);

using SeriesFilter = std::function<bool(const Series &)>;

/// The tracks of each series in a database file that `wanted` agrees to. Those
/// of one series are next to each other, which the functions below rely on.
std::vector<Track> readTracks(const std::string &path,
                              const SeriesFilter &wanted);

/// Whether each track is in the last label of its series. The others are of
/// configs that `bench` has stopped timing, since another has won.
std::vector<bool> currentTracks(const std::vector<Track> &tracks);

/// Gives the tracks of one kernel the problem of the newest run among them.
void takeNewestRevision(std::span<Track> tracks);

struct Coverage {
  size_t covered = 0, total = 0;
};

/// How many of the series of `tracks` have a run under `label`.
Coverage coverageOf(const std::vector<Track> &tracks, const std::string &label);

/// How many problems in a database file have a winner that `wanted` agrees to,
/// and for that target and cache mode, no track on any device.
size_t countUntracked(const std::string &path, const SeriesFilter &wanted,
                      const std::vector<Track> &tracks);

/// By label, how many of the series that `wanted` agrees to a run of `bench`
/// set out to time, and has not. With `label`, only that one counts; otherwise
/// the newest label of `tracks`, and any that was begun after it.
std::map<std::string, size_t>
unfinishedLabels(const std::string &path, const SeriesFilter &wanted,
                 const std::vector<Track> &tracks,
                 const std::optional<std::string> &label);

/// Every label, in the order in which each was last recorded.
std::vector<std::string> orderedLabels(const std::vector<Track> &tracks);

/// Drops what was recorded after `label`, and the tracks that leaves empty.
void rewindTo(std::vector<Track> &tracks, const std::string &label);

} // namespace xetune
