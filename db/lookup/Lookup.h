// The best known config for a problem, for the CLI and for compilers.
#pragma once

#include "db/lookup/Winners.h"
#include "space/RangeModel.h"

namespace xetune {

struct Query {
  /// The device whose times count. Without one: the target GPU, then its model.
  std::optional<DeviceId> device;
  /// Results in the other mode serve only when there are none in this one.
  CacheMode cache = CacheMode::Cold;
  /// The most binaries for a range. Without it, a stored table is as it was
  /// tuned.
  std::optional<size_t> kernels;
  /// The sizes that matter most, where a table must do with fewer kernels.
  std::vector<SizeWeight> sizeWeights;
};

/// `Query::device` for a user's word: "gpu" or "cpu".
std::optional<DeviceId> queriedDevice(const std::string &name);

struct Answer {
  enum Source { Measured, Estimated, Nearest, Default };
  /// Legal by today's rules.
  Point point;
  Source source;
  /// Only for `Measured` and `Estimated`, and only if this very problem was
  /// timed: a table also serves other sizes.
  std::optional<double> timeUs;
  /// The trial that the answer rests on. For `Nearest`, another problem's or
  /// another GPU's.
  std::optional<Winner> trial;
  /// Whether another lowering or LLVM than this build's produced the trial, or
  /// another cost model or target file its estimate.
  bool stale = false;
  /// Whether a better-placed stored config was passed over as illegal today.
  bool skippedIllegal = false;
  /// It covers the problem's `dispatchRange`, so a plain problem has one entry.
  /// The rest of the answer is about the largest size.
  DispatchTable dispatch;
  /// See `Dispatch::timesUs`.
  std::map<int64_t, double> timesUs;
};

std::string toString(Answer::Source source);

/// The problem that a `Nearest` answer was adapted from, with its target if
/// that is not `target`.
std::string describeNeighbour(const Answer &answer, const Target &target);

/// Any number of threads may share one.
class Lookup {
public:
  /// Earlier databases come first among answers of one source. A file that does
  /// not exist is an empty database; a broken one is an error.
  explicit Lookup(const std::vector<std::string> &paths);

  Answer find(const Kernel &kernel, const Query &query = {}) const;

  /// The widest range with a table that differs from `range` only in its ends.
  std::optional<Problem> tunedRange(const Problem &range, const Target &target,
                                    const Query &query) const;
  /// Answers stay the same for as long as this does.
  int64_t version() const;

  /// The paths at which there was no database.
  const Strings &absent() const { return absentPaths; }

private:
  Strings absentPaths;
  std::vector<std::unique_ptr<Winners>> layers;
};

} // namespace xetune
