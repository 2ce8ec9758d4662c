// The part of `Database` that keeps the tables of ranges.
#include "db/storage/Columns.h"
#include "db/storage/Database.h"
#include "db/storage/Schema.h"

namespace xetune {

bool Database::hasDispatches() { return hasTable(connection, "dispatches"); }

bool Database::insert(const Dispatch &dispatch) {
  return connection.execute(
      "INSERT OR IGNORE INTO dispatches VALUES (NULL, ?, ?, ?, ?, ?, ?)",
      addSeries(dispatch.series), dispatch.recorded,
      addToolset(dispatch.tools, dispatch.series.device), dump(dispatch.table),
      dump(dispatch.timesUs), dispatch.verification);
}

std::vector<Dispatch> Database::dispatches(const Series &series) {
  std::vector<Dispatch> all;
  if (!series.problem.isRange() || !hasDispatches())
    return all;
  for (Rows row = connection.query(
           "SELECT entries, times_us, verification, tools, recorded"
           " FROM dispatches JOIN toolsets ON toolset = toolsets.id"
           " WHERE series = ? ORDER BY recorded, entries",
           findSeries(series));
       row.next();) {
    Dispatch &dispatch = all.emplace_back(
        Dispatch{.series = series,
                 .table = parsed<DispatchTable>(row, 0),
                 .timesUs = parsed<std::map<int64_t, double>>(row, 1),
                 .verification = std::string(row.text(2)),
                 .tools = parsed<Tools>(row, 3),
                 .recorded = std::string(row.text(4))});
    takeDeviceName(dispatch.tools, dispatch.series.device);
  }
  return all;
}

std::vector<Dispatch> Database::tables() {
  std::vector<int64_t> ids;
  if (hasDispatches())
    for (Rows row = connection.query(
             "SELECT DISTINCT series FROM dispatches ORDER BY series");
         row.next();)
      ids.push_back(row.integer(0));
  std::vector<Dispatch> newest;
  for (int64_t id : ids)
    if (std::vector<Dispatch> all = dispatches(seriesAt(id)); !all.empty())
      newest.push_back(std::move(all.back()));
  return newest;
}

} // namespace xetune
