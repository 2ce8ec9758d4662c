// The part of `Database` that knows which runs of `bench` have not ended.
#include "db/storage/Columns.h"
#include "db/storage/Database.h"
#include "db/storage/Schema.h"

namespace xetune {

bool Database::insert(const Pending &pending) {
  return connection.execute("INSERT OR IGNORE INTO pending VALUES (?, ?, ?)",
                            pending.label, pending.recorded,
                            dump(pending.series));
}

void Database::dropPending(const std::string &label,
                           const std::string &recorded) {
  connection.execute("DELETE FROM pending WHERE label = ? AND recorded = ?",
                     label, recorded);
}

std::vector<Pending> Database::pending() {
  std::vector<Pending> all;
  if (hasTable(connection, "pending"))
    for (Rows row = connection.query(
             "SELECT series, label, recorded FROM pending ORDER BY recorded");
         row.next();)
      all.push_back({.series = parsed<Series>(row, 0),
                     .label = std::string(row.text(1)),
                     .recorded = std::string(row.text(2))});
  return all;
}

} // namespace xetune
