// One task's share of a run that is spread over a cluster.
#pragma once

#include "db/storage/Shards.h"
#include "tuner/input/RunFile.h"

namespace xetune {

/// Takes the value of `--shard`.
Shard parseShard(const std::string &text);

/// A shard's file beside the run's database is `prefix`, its index, `suffix`.
struct ShardFiles {
  ShardFiles(const std::string &db, int64_t count);
  std::string prefix, suffix;
};

/// A hash of what a run tunes. It leaves the budget out, so that a shard can be
/// resumed with a larger one.
std::string identityOf(const Run &run);

class ShardedRun {
public:
  /// Narrows `run` to the shard's jobs and file. Of the `databases` given as
  /// flags, the first is that file and the others hold earlier results. Without
  /// any, the run's database holds those.
  ShardedRun(Run &run, const Shard &shard, const Strings &databases);

  /// Copies in the earlier results of its problems, so that no trial is done
  /// again and a new winner has beaten the old one.
  void begin(const Target &target) const;
  void finish() const { mark(/*finished=*/true); }

private:
  void mark(bool finished) const;

  const Run &run;
  Shard shard;
  std::string identity;
  Strings earlier;
};

} // namespace xetune
