#include "db/Winners.h"

#include "db/Columns.h"
#include "db/Similarity.h"

namespace xetune {

std::unique_ptr<Winners> Winners::open(const std::string &path) {
  std::unique_ptr<Database> database = Database::openToRead(path);
  if (!database)
    return nullptr;
  return std::make_unique<Winners>(std::move(database), path);
}

Winners::Winners(std::unique_ptr<Database> database, const std::string &path)
    : database(std::move(database)), connection(path, false) {}

/// From the columns device_kind, device and device_id.
static DeviceId readDevice(const Rows &row, int first) {
  return {parseDeviceKind(std::string(row.text(first))),
          std::string(row.text(first + 1)), std::string(row.text(first + 2))};
}

static CacheMode readCacheMode(const Rows &row, int column) {
  return parseCacheMode(std::string(row.text(column)));
}

std::vector<Standing> Winners::of(const Problem &problem,
                                  const std::string &target) {
  static const std::string sql =
      selectTrials("w.time_us, device_kind, device, device_id, cache",
                   "series s JOIN winners w ON w.series = s.id"
                   " JOIN trials t ON t.id = w.trial"
                   " JOIN toolsets ON toolsets.id = toolset"
                   " WHERE problem = ? AND target = ?");
  std::string key = dump(problem);
  std::scoped_lock lock(mutex);
  std::vector<Standing> all;
  for (Rows row = connection.query(sql, key, target); row.next();) {
    Series series{problem, target, readDevice(row, kExtraColumn + 1),
                  readCacheMode(row, kExtraColumn + 4)};
    all.push_back({readTrial(series, row), row.real(kExtraColumn).value_or(0)});
  }
  return all;
}

std::optional<Winners::Near> Winners::nearest(const Problem &problem,
                                              const std::string &target,
                                              const Preference &preference) {
  std::string sizes = sizesOf(problem);
  std::scoped_lock lock(mutex);
  std::optional<Near> best;
  Series series{.target = target};
  // CROSS makes SQLite read both tables in order, where the index on `kind`
  // would send it to a random series for each winner.
  for (Rows row = connection.query(
           "SELECT sizes, device_kind, device, device_id, cache, problem"
           " FROM series s CROSS JOIN winners w ON w.series = s.id"
           " WHERE kind = ? AND target = ?",
           kindOf(problem), target);
       row.next();) {
    double distance = sizeDistance(sizes, row.text(0));
    if (best && distance > best->distance)
      continue;
    DeviceId device = readDevice(row, 1);
    CacheMode cache = readCacheMode(row, 4);
    std::optional<int> place = preference(device, cache);
    if (!place ||
        (best && distance == best->distance && *place >= best->preference))
      continue;
    best = {distance, *place};
    series = {parsed<Problem>(row, 5), target, device, cache};
  }
  // A tuner may have withdrawn the winner in the meantime.
  std::optional<Standing> winner =
      best ? database->winner(series) : std::nullopt;
  if (!winner)
    return std::nullopt;
  return Near{best->distance, best->preference, std::move(winner->trial)};
}

int64_t Winners::version() {
  std::scoped_lock lock(mutex);
  Rows row = connection.query("PRAGMA data_version");
  row.next();
  return row.integer(0);
}

std::vector<Standing> Winners::standings(const Series &series) {
  std::scoped_lock lock(mutex);
  return database->standings(series);
}

} // namespace xetune
