#include "db/storage/Columns.h"
#include "db/storage/Database.h"
#include "db/storage/Schema.h"
#include "space/Text.h"

#include <filesystem>

namespace xetune {

std::unique_ptr<Database> Database::openToRead(const std::string &path) {
  std::error_code error;
  if (!std::filesystem::exists(path, error) && !error)
    return nullptr;
  if (std::filesystem::is_directory(path, error))
    throw InputError(path + " is a folder; give --db a file");
  auto database = std::make_unique<Database>(path, false);
  if (readAsCurrent(database->connection) == 0)
    return nullptr;
  return database;
}

/// From `SELECT * FROM series`.
static Series readSeries(const Rows &row) {
  auto text = [&](int column) { return std::string(row.text(column)); };
  return {.problem = parsed<Problem>(row, 1),
          .target = text(2),
          .device = {parseDeviceKind(text(3)), text(4), text(5)},
          .cache = parseCacheMode(text(6)),
          .compiler = text(7)};
}

int64_t Database::findSeries(const Series &series) {
  if (lastSeries && lastSeries->first == series)
    return lastSeries->second;
  int64_t found = 0;
  // A GPU's name starts with that of an API, which does not count.
  for (Rows row = connection.query(
           "SELECT id, device FROM series WHERE problem = ? AND target = ?"
           " AND device_kind = ? AND device_id = ? AND cache = ?"
           " AND compiler = ?",
           dump(series.problem), series.target, toString(series.device.kind),
           series.device.identity, toString(series.cache), series.compiler);
       row.next();) {
    Series stored = series;
    stored.device.name = row.text(1);
    if (stored.device == series.device &&
        (!found || stored.device.name == series.device.name))
      found = lastSeries.emplace(std::move(stored), row.integer(0)).second;
  }
  return found;
}

Series Database::seriesAt(int64_t id) {
  Rows row = connection.query("SELECT * FROM series WHERE id = ?", id);
  row.next();
  return lastSeries.emplace(readSeries(row), id).first;
}

std::vector<Series> Database::allSeries() {
  return readAll(connection.query("SELECT * FROM series ORDER BY id"),
                 readSeries);
}

std::vector<Series> Database::seriesOf(const Problem &problem) {
  Rows rows =
      connection.query("SELECT * FROM series WHERE problem = ?", dump(problem));
  return readAll(std::move(rows), readSeries);
}

std::vector<Trial> Database::trials(const Series &series) {
  std::string sql = selectTrials("WHERE series = ? ORDER BY recorded, config");
  return readAll(connection.query(sql, findSeries(series)),
                 std::bind_front(readTrial, series));
}

/// The rest of a query for the newest trial of each config of a series.
constexpr std::string_view kNewest =
    "WHERE series = ?1 AND NOT EXISTS (SELECT 1 FROM trials later"
    "  WHERE later.series = ?1 AND later.config = t.config"
    "  AND later.recorded > t.recorded)";

void Database::forEachNewest(const Series &series,
                             const std::function<void(const Trial &)> &visit) {
  std::string sql = selectTrials(cat(kNewest, " ORDER BY recorded, config"));
  for (Rows rows = connection.query(sql, findSeries(series)); rows.next();)
    visit(readTrial(series, rows));
}

std::vector<Trial> Database::trialsAt(const Series &series,
                                      const std::string &recorded) {
  std::string sql = selectTrials("WHERE series = ? AND recorded = ?");
  return readAll(connection.query(sql, findSeries(series), recorded),
                 std::bind_front(readTrial, series));
}

/// The label is the query's extra column, which for a trial is its code's hash.
static HistoryEntry readEntry(const Series &series, const Rows &row) {
  return {.trial = readTrial(series, row),
          .label = std::string(row.text(kExtraColumn))};
}

std::vector<HistoryEntry> Database::history(const Series &series) {
  std::string sql = selectTrials(
      "WHERE series = ? ORDER BY recorded, label, config", "label", "history");
  return readAll(connection.query(sql, findSeries(series)),
                 std::bind_front(readEntry, series));
}

std::vector<Comparison> Database::comparisons(const Series &series) {
  Rows rows =
      connection.query("SELECT entrants, tools, recorded FROM comparisons"
                       " JOIN toolsets ON toolset = toolsets.id"
                       " WHERE series = ? ORDER BY recorded, entrants",
                       findSeries(series));
  return readAll(std::move(rows), [&](const Rows &row) {
    Comparison comparison{.series = series,
                          .entrants =
                              parsed<std::vector<Comparison::Entrant>>(row, 0),
                          .tools = parsed<Tools>(row, 1),
                          .recorded = std::string(row.text(2))};
    takeDeviceName(comparison.tools, comparison.series.device);
    return comparison;
  });
}

std::vector<Acceptance> Database::acceptances(const Series &series) {
  Rows rows =
      connection.query("SELECT config, label FROM acceptances WHERE series = ?",
                       findSeries(series));
  return readAll(std::move(rows), [&](const Rows &row) {
    return Acceptance{series, parsed<Config>(row, 0), std::string(row.text(1))};
  });
}

std::vector<Config> Database::suggestions(const Problem &problem,
                                          const std::string &target) {
  Rows rows = connection.query(
      "SELECT config FROM suggestions WHERE problem = ? AND target = ?",
      dump(problem), target);
  return readAll(std::move(rows),
                 [](const Rows &row) { return parsed<Config>(row, 0); });
}

namespace {

/// Reads records under one lock, which is far quicker than a lock for each, and
/// lets go of it to visit them, so that a slow pipe keeps no tuner waiting.
class RecordBatch {
public:
  RecordBatch(Connection &connection,
              const std::function<void(const Record &)> &visit)
      : connection(connection), visit(visit) {}

  /// No other query may be under way.
  void add(Record record) {
    constexpr size_t kBatchSize = 128;
    records.push_back(std::move(record));
    if (records.size() == kBatchSize)
      flush();
    else if (!readLock)
      readLock.emplace(connection.query("SELECT 1 FROM sqlite_schema")).next();
  }

  void flush() {
    readLock.reset();
    std::ranges::for_each(records, std::cref(visit));
    records.clear();
  }

private:
  Connection &connection;
  const std::function<void(const Record &)> &visit;
  std::vector<Record> records;
  std::optional<Rows> readLock;
};

} // namespace

static void addSuggestions(Connection &connection, RecordBatch &batch) {
  std::array<std::string, 3> key;
  auto next = [&]() -> std::optional<Suggestion> {
    Rows row = connection.query(
        "SELECT * FROM suggestions WHERE (problem, target, config) > (?, ?, ?)"
        " ORDER BY problem, target, config LIMIT 1",
        key[0], key[1], key[2]);
    if (!row.next())
      return std::nullopt;
    for (size_t i = 0; i < key.size(); ++i)
      key[i] = row.text(int(i));
    return Suggestion{.problem = parsed<Problem>(row, 0),
                      .target = key[1],
                      .config = parsed<Config>(row, 2)};
  };
  while (std::optional<Suggestion> suggestion = next())
    batch.add(std::move(*suggestion));
}

void Database::forEachRecord(const std::function<void(const Record &)> &visit) {
  std::string trialById = selectTrials("WHERE t.id = ?", "code");
  std::string historyById = selectTrials("WHERE t.id = ?", "label", "history");
  auto idsOf = [&](std::string_view sql, auto... values) {
    return readAll(connection.query(sql, values...),
                   [](const Rows &row) { return row.integer(0); });
  };
  RecordBatch batch(connection, visit);
  // These are read before the history that answers them, and visited after it.
  std::vector<Pending> unanswered = pending();
  for (int64_t id : idsOf("SELECT id FROM series ORDER BY id")) {
    Series series = seriesAt(id);
    auto entryAt = [&](std::string_view sql, int64_t rowId) {
      Rows row = connection.query(sql, rowId);
      row.next();
      return readEntry(series, row);
    };
    // A comparison is stored after its entrants' trials. Reading it before them
    // makes sure that they are read too, even while a run is adding both.
    std::vector<Comparison> compared = comparisons(series);
    for (Dispatch &dispatch : dispatches(series))
      batch.add(std::move(dispatch));
    for (int64_t row : idsOf("SELECT id FROM trials WHERE series = ?"
                             " ORDER BY recorded, config",
                             id)) {
      auto [trial, hash] = entryAt(trialById, row);
      trial.code = codeWithHash(hash);
      batch.add(std::move(trial));
    }
    for (Comparison &comparison : compared)
      batch.add(std::move(comparison));
    for (int64_t row : idsOf("SELECT id FROM history WHERE series = ?"
                             " ORDER BY recorded, label, config",
                             id))
      batch.add(entryAt(historyById, row));
    for (Acceptance &acceptance : acceptances(series))
      batch.add(std::move(acceptance));
  }
  addSuggestions(connection, batch);
  for (Pending &each : unanswered)
    batch.add(std::move(each));
  for (Naming &each : namings())
    batch.add(std::move(each));
  batch.flush();
}

std::optional<Standing> Database::winner(const Series &series) {
  Rows row = connection.query(
      selectTrials("JOIN winners w ON w.trial = t.id WHERE w.series = ?",
                   "w.time_us"),
      findSeries(series));
  if (!row.next())
    return std::nullopt;
  return Standing{readTrial(series, row), row.real(kExtraColumn).value_or(0)};
}

std::vector<Standing> Database::standings(const Series &series) {
  return xetune::standings(trials(series), comparisons(series));
}

/// A config that was never compared stands by its trial's time. So the leaders
/// are among the compared ones and the `count` fastest of the rest.
std::vector<Standing>
Database::leaders(const Series &series,
                  const std::vector<Comparison> &comparisons, size_t count,
                  const std::function<bool(const Config &)> &among) {
  std::set<Config> compared;
  for (const Comparison &comparison : comparisons)
    for (const Comparison::Entrant &entrant : comparison.entrants)
      compared.insert(entrant.config);

  int64_t id = findSeries(series);
  std::vector<Trial> contenders;
  for (Rows rows = connection.query(
           selectTrials(cat(kNewest, " AND status = ?2 AND verification <> ''"
                                     " AND time_us IS NOT NULL"
                                     " ORDER BY time_us, recorded, config")),
           id, toString(Status::Ok));
       contenders.size() < count && rows.next();)
    if (auto config = parsed<Config>(rows, 0);
        !compared.contains(config) && (!among || among(config)))
      contenders.push_back(readTrial(series, rows));
  for (const Config &config : compared)
    if (Rows row = connection.query(
            selectTrials(cat(kNewest, " AND config = ?2")), id, dump(config));
        row.next())
      contenders.push_back(readTrial(series, row));
  std::ranges::sort(contenders, {}, [](const Trial &each) {
    return std::pair(each.recorded, dump(each.config));
  });

  std::vector<Standing> ranked =
      xetune::standings(std::move(contenders), comparisons);
  std::erase_if(ranked, [&](const Standing &each) {
    return among && !among(each.trial.config);
  });
  ranked.resize(std::min(count, ranked.size()));
  return ranked;
}

} // namespace xetune
