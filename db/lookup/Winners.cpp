#include "db/lookup/Winners.h"

#include "db/storage/Columns.h"
#include "db/storage/Schema.h"

namespace xetune {

std::unique_ptr<Winners> Winners::open(const std::string &path) {
  std::unique_ptr<Database> database = Database::openToRead(path);
  if (!database)
    return nullptr;
  return std::make_unique<Winners>(std::move(database), path);
}

Winners::Winners(std::unique_ptr<Database> database, const std::string &path)
    : database(std::move(database)), connection(path, false) {
  readAsCurrent(connection);
}

static Winner winnerOf(const Standing &standing) {
  const Trial &trial = standing.trial;
  return {.series = trial.series,
          .config = trial.config,
          .tools = std::make_shared<Tools>(trial.tools),
          .timeUs = standing.timeUs,
          .binary = trial.binary};
}

std::vector<Winner> Winners::of(const Problem &problem, const Target &target) {
  std::string key = dump(problem);
  std::scoped_lock lock(mutex);
  std::vector<Winner> all;
  for (Rows row = connection.query(
           "SELECT device_kind, device, device_id, cache, "
           "config, tools, w.time_us, binary"
           " FROM series s JOIN winners w ON w.series = s.id"
           " JOIN main.trials t ON t.id = w.trial"
           " JOIN toolsets ON toolsets.id = toolset"
           " WHERE problem = ? AND target = ? AND compiler = ?",
           key, target.name, target.compiler.name);
       row.next();) {
    Toolset &toolset = toolsets[std::string(row.text(5))];
    if (!toolset.tools) {
      Tools tools = parsed<Tools>(row, 5);
      if (auto name = tools.extract(kDeviceNameTool))
        toolset.deviceName = name.mapped();
      toolset.tools = std::make_shared<Tools>(std::move(tools));
    }
    auto text = [&](int column) { return std::string(row.text(column)); };
    DeviceId device{.kind = parseDeviceKind(text(0)),
                    .name = toolset.deviceName.value_or(text(1)),
                    .identity = text(2)};
    all.push_back({.series = {.problem = problem,
                              .target = target.name,
                              .device = device,
                              .cache = parseCacheMode(text(3)),
                              .compiler = target.compiler.name},
                   .config = parsed<Config>(row, 4),
                   .tools = toolset.tools,
                   .timeUs = row.real(6).value_or(0)});
    if (device.isEstimate())
      all.back().binary = parsed<std::optional<BinaryInfo>>(row, 7);
  }
  return all;
}

std::vector<Winners::Near> Winners::nearest(const Problem &problem,
                                            size_t count,
                                            const Database::Penalty &penalty) {
  std::scoped_lock lock(mutex);
  std::vector<Near> all;
  for (auto &[series, distance] : database->neighbours(problem, count, penalty))
    // A tuner may have withdrawn the winner in the meantime.
    if (std::optional<Standing> winner = database->winner(series))
      all.push_back({.winner = winnerOf(*winner), .distance = distance});
  return all;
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

std::shared_ptr<const std::vector<Dispatch>> Winners::tables() {
  int64_t now = version();
  std::scoped_lock lock(mutex);
  if (!keptTables || versionOfTables != now)
    keptTables = std::make_shared<std::vector<Dispatch>>(database->tables());
  versionOfTables = now;
  return keptTables;
}

std::vector<Trial> Winners::trials(const Series &series) {
  std::scoped_lock lock(mutex);
  std::vector<Trial> all;
  database->forEachNewest(series,
                          [&](const Trial &trial) { all.push_back(trial); });
  return all;
}

} // namespace xetune
