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

static Winner winnerOf(const Standing &standing) {
  const Trial &trial = standing.trial;
  return {trial.series, trial.config, std::make_shared<Tools>(trial.tools),
          standing.timeUs};
}

std::vector<Winner> Winners::of(const Problem &problem,
                                const std::string &target) {
  std::string key = dump(problem);
  std::scoped_lock lock(mutex);
  std::vector<Winner> all;
  for (Rows row =
           connection.query("SELECT device_kind, device, device_id, cache, "
                            "config, tools, w.time_us"
                            " FROM series s JOIN winners w ON w.series = s.id"
                            " JOIN trials t ON t.id = w.trial"
                            " JOIN toolsets ON toolsets.id = toolset"
                            " WHERE problem = ? AND target = ?",
                            key, target);
       row.next();) {
    auto tools = toolsets.find(row.text(5));
    if (tools == toolsets.end())
      tools = toolsets
                  .emplace(row.text(5),
                           std::make_shared<Tools>(parsed<Tools>(row, 5)))
                  .first;
    all.push_back({{problem, target, readDevice(row, 0), readCacheMode(row, 3)},
                   parsed<Config>(row, 4),
                   tools->second,
                   row.real(6).value_or(0)});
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
  return Near{best->distance, best->preference, winnerOf(*winner)};
}

int64_t Winners::version() {
  std::scoped_lock lock(mutex);
  Rows row = connection.query("PRAGMA data_version");
  row.next();
  return row.integer(0);
}

std::vector<Winner> Winners::standings(const Series &series) {
  std::scoped_lock lock(mutex);
  std::vector<Winner> all;
  for (const Standing &standing : database->standings(series))
    all.push_back(winnerOf(standing));
  return all;
}

} // namespace xetune
