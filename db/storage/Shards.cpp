#include "db/storage/Shards.h"

#include "db/storage/Schema.h"
#include "space/Text.h"

#include <set>

namespace xetune {

std::string toString(const Shard &shard) {
  return cat(shard.index, "/", shard.count);
}

std::vector<ShardMark> readShardMarks(const std::string &path) {
  Connection connection(path, false);
  std::vector<ShardMark> marks;
  if (!hasTable(connection, "shards"))
    return marks;
  for (Rows row = connection.query(
           "SELECT run, shard, count, finished, recorded FROM shards");
       row.next();)
    marks.push_back({.run = std::string(row.text(0)),
                     .shard = {row.integer(1), row.integer(2)},
                     .finished = row.integer(3) != 0,
                     .recorded = std::string(row.text(4))});
  return marks;
}

static void add(Connection &connection, const ShardMark &mark) {
  connection.execute("INSERT INTO shards VALUES (?1, ?2, ?3, ?4, ?5)"
                     " ON CONFLICT DO UPDATE SET finished = ?4, recorded = ?5"
                     " WHERE recorded < ?5",
                     mark.run, mark.shard.count, mark.shard.index,
                     int64_t{mark.finished}, mark.recorded);
}

void addShardMarks(const std::string &path,
                   const std::vector<ShardMark> &marks) {
  Connection connection(path, true);
  connection.execute("BEGIN IMMEDIATE");
  for (const ShardMark &mark : marks)
    add(connection, mark);
  connection.execute("COMMIT");
}

void setShardMark(const std::string &path, const ShardMark &mark) {
  Connection connection(path, true);
  connection.execute("BEGIN IMMEDIATE");
  connection.execute("DELETE FROM shards WHERE shard = ?", mark.shard.index);
  add(connection, mark);
  connection.execute("COMMIT");
}

std::vector<ShardGap> shardGaps(const std::vector<ShardMark> &wanted,
                                const std::vector<ShardMark> &known) {
  std::set<std::pair<std::string, int64_t>> runs;
  for (const ShardMark &mark : wanted)
    runs.emplace(mark.run, mark.shard.count);
  std::map<std::pair<std::string, Shard>, bool> finished;
  for (const ShardMark &mark : known)
    finished[{mark.run, mark.shard}] = mark.finished;

  std::vector<ShardGap> gaps;
  for (const auto &[run, count] : runs) {
    for (Shard shard{1, count}; shard.index <= count; ++shard.index) {
      auto found = finished.find({run, shard});
      if (found == finished.end() || !found->second)
        gaps.push_back({shard, found != finished.end()});
    }
  }
  return gaps;
}

} // namespace xetune
