#include "db/storage/Columns.h"
#include "db/storage/Database.h"
#include "db/storage/Schema.h"
#include "db/storage/Similarity.h"

namespace xetune {

std::unique_ptr<Database> Database::openToWrite(const std::string &path) {
  auto database = std::make_unique<Database>(path, true);
  migrate(database->connection);
  return database;
}

void Database::transaction(const std::function<void()> &work) {
  if (inTransaction) {
    work();
    return;
  }
  connection.execute("BEGIN IMMEDIATE");
  inTransaction = true;
  changed.clear();
  try {
    // An import adds to random places of an index that soon outgrows SQLite's
    // 2 MB of cache. The sizes are in KiB, and are filled only as needed.
    connection.executeScript("PRAGMA cache_size = -20000");
    work();
    for (int64_t id : changed)
      updateWinner(id);
    connection.execute("COMMIT");
    connection.executeScript("PRAGMA cache_size = -2000");
    inTransaction = false;
  } catch (...) {
    connection.rollBack();
    lastSeries.reset();
    lastToolset.reset();
    inTransaction = false;
    throw;
  }
}

bool Database::add(const Record &record) {
  bool isNew = false;
  transaction([&] {
    isNew = std::visit([&](const auto &held) { return insert(held); }, record);
  });
  return isNew;
}

int64_t Database::addSeries(const Series &series) {
  if (int64_t id = findSeries(series))
    return id;
  connection.execute("INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                     dump(series.problem), series.target,
                     toString(series.device.kind), series.device.name,
                     series.device.identity, toString(series.cache),
                     series.compiler);
  return findSeries(series);
}

int64_t Database::addToolset(Tools tools, const DeviceId &device) {
  if (device.isTarget())
    tools[kDeviceNameTool] = device.name;
  if (lastToolset && lastToolset->first == tools)
    return lastToolset->second;
  std::string text = dump(tools);
  connection.execute("INSERT OR IGNORE INTO toolsets VALUES (NULL, ?)", text);
  Rows row = connection.query("SELECT id FROM toolsets WHERE tools = ?", text);
  row.next();
  return lastToolset.emplace(tools, row.integer(0)).second;
}

template <typename... Extra>
bool Database::insertTrial(std::string_view sql, const Trial &trial,
                           const std::string &config, const Extra &...extra) {
  return connection.execute(
      sql, addSeries(trial.series), config, trial.recorded,
      addToolset(trial.tools, trial.series.device), toString(trial.status),
      trial.reason, trial.timeUs, dump(trial.samplesUs), trial.verification,
      trial.binaryHash, dump(trial.binary), extra..., trial.timeoutSeconds);
}

/// Deriving a winner sorts the whole series, which is too slow for each of many
/// thousands of trials. Most are of a new config that is no faster.
static bool mayChangeWinner(Connection &connection, int64_t series,
                            const std::string &config,
                            std::optional<double> timeUs) {
  Rows row = connection.query(
      "SELECT EXISTS (SELECT 1 FROM trials WHERE series = ?1 AND config = ?2)"
      " OR EXISTS (SELECT 1 FROM comparisons"
      "  WHERE series = ?1 AND instr(entrants, ?2))"
      " OR ?3 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM winners"
      "  WHERE series = ?1 AND time_us < ?3)",
      series, config, timeUs);
  row.next();
  return row.integer(0) != 0;
}

bool Database::insert(const Trial &trial) {
  int64_t id = addSeries(trial.series);
  std::string config = dump(trial.config);
  if (!changed.contains(id) &&
      mayChangeWinner(connection, id, config, trial.timeUs))
    changed.insert(id);
  bool isNew =
      insertTrial("INSERT OR IGNORE INTO trials"
                  " VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)",
                  trial, config);
  if (trial.code)
    attachCode(trial);
  return isNew;
}

bool Database::insert(const HistoryEntry &entry) {
  return insertTrial("INSERT OR IGNORE INTO history"
                     " VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     entry.trial, dump(entry.trial.config), entry.label);
}

bool Database::insert(const Comparison &comparison) {
  changed.insert(addSeries(comparison.series));
  return connection.execute(
      "INSERT OR IGNORE INTO comparisons VALUES (NULL, ?, ?, ?, ?)",
      addSeries(comparison.series), comparison.recorded,
      addToolset(comparison.tools, comparison.series.device),
      dump(comparison.entrants));
}

bool Database::insert(const Acceptance &acceptance) {
  return connection.execute(
      "INSERT OR IGNORE INTO acceptances VALUES (?, ?, ?)",
      addSeries(acceptance.series), dump(acceptance.config), acceptance.label);
}

bool Database::insert(const Suggestion &suggestion) {
  return connection.execute(
      "INSERT OR IGNORE INTO suggestions VALUES (?, ?, ?)",
      dump(suggestion.problem), suggestion.target, dump(suggestion.config));
}

void Database::updateWinner(int64_t id) {
  Series series = seriesAt(id);
  std::vector<Standing> ranked = leaders(series, comparisons(series), 1);
  if (ranked.empty()) {
    connection.execute("DELETE FROM winners WHERE series = ?", id);
    return;
  }
  const Standing &first = ranked.front();
  connection.execute(
      "REPLACE INTO winners SELECT series, id, ?, ?, ? FROM trials"
      " WHERE series = ? AND config = ? AND recorded = ?",
      std::optional(first.timeUs), kindOf(series.problem),
      sizesOf(series.problem), id, dump(first.trial.config),
      first.trial.recorded);
}

} // namespace xetune
