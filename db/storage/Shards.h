// Which shards of a run a database holds. Paths are of databases that
// `Database` has opened before.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace xetune {

/// One of `count` shares of a run's problems. `index` counts from 1.
struct Shard {
  int64_t index, count;
  auto operator<=>(const Shard &) const = default;
};

/// As `--shard` takes it.
std::string toString(const Shard &shard);

struct ShardMark {
  /// Tells runs with other problems apart.
  std::string run;
  Shard shard;
  bool finished;
  std::string recorded;
};

std::vector<ShardMark> readShardMarks(const std::string &path);

/// Keeps the latest mark of each shard.
void addShardMarks(const std::string &path,
                   const std::vector<ShardMark> &marks);

/// For a shard's own file, which an earlier run may have used: the mark takes
/// the place of any other with its index.
void setShardMark(const std::string &path, const ShardMark &mark);

struct ShardGap {
  Shard shard;
  bool begun;
};

/// The shards that `known` does not show as finished, of the runs in `wanted`.
std::vector<ShardGap> shardGaps(const std::vector<ShardMark> &wanted,
                                const std::vector<ShardMark> &known);

} // namespace xetune
