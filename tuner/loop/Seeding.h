// Which of a run's problems learn from which. The run file's order alone
// decides that, so that searches can overlap without changing each other.
#pragma once

#include "tuner/input/RunFile.h"

#include <mutex>
#include <set>

namespace xetune {

/// Only problems of one kind learn from each other. Each waits for the first
/// quarter of those before it, or for all but the last dozen on each device if
/// those are more. The first on each device waits for none.
class Seeding {
public:
  Seeding(const std::vector<Job> &jobs, size_t devices);

  /// The jobs that wait for none.
  std::vector<size_t> first();
  /// Notes that a job has ended, and gives those that may now begin.
  std::vector<size_t> after(size_t job);
  /// The problems that may be searched at the same time as a job.
  std::set<Problem> concurrentWith(size_t job) const;

private:
  struct Kind {
    std::vector<size_t> jobs;
    /// How many of the first `jobs` have ended, and how many may have begun.
    size_t ended = 0, begun = 0;
  };
  /// How many of its kind the one of this rank waits for.
  size_t awaited(size_t rank) const;
  void release(Kind &kind, std::vector<size_t> &ready) const;

  const std::vector<Job> &jobs;
  size_t devices;
  std::map<std::string, Kind> kinds;
  /// Each job's kind, and its rank in that.
  std::vector<std::pair<Kind *, size_t>> places;
  std::vector<bool> hasEnded;
  std::mutex mutex;
};

} // namespace xetune
