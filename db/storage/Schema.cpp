#include "db/storage/Schema.h"

#include "space/Error.h"
#include "space/Text.h"

#include <array>

namespace xetune {
namespace {

struct Migration {
  const char *name, *sql;
};

/// "XeTn", in the file's header.
constexpr int64_t kApplicationId = 0x5865546E;

/// A released migration never changes: a new format is a new file.
constexpr auto kMigrations = std::to_array<Migration>({
#include "db/Migrations.inc"
});

} // namespace

int64_t currentFormat() { return kMigrations.size(); }

int64_t formatOf(Connection &connection) {
  Rows header =
      connection.query("SELECT application_id, user_version, (SELECT count(*) "
                       "FROM sqlite_schema)"
                       " FROM pragma_application_id, pragma_user_version");
  header.next();
  if (header.integer(0) == 0 && header.integer(2) == 0)
    return 0;
  if (header.integer(0) != kApplicationId)
    throw InputError(connection.path + " is another program's database; give "
                                       "--db a xetune database or a new file");
  int64_t format = header.integer(1);
  if (format > currentFormat())
    throw InputError(cat(connection.path, " has format ", format,
                         ", from a newer xetune; this one reads up to ",
                         currentFormat(), ", so upgrade it"));
  return format;
}

bool hasTable(Connection &connection, std::string_view name) {
  return formatOf(connection) > 0 &&
         connection.query("SELECT 1 FROM sqlite_schema WHERE name = ?", name)
             .next();
}

int64_t readAsCurrent(Connection &connection) {
  struct AddedColumn {
    int64_t format;
    const char *table, *column;
  };
  constexpr auto kAdded = std::to_array<AddedColumn>(
      {{3, "series", "'builtin' AS compiler"},
       {5, "trials", "NULL AS code, NULL AS timeout_s"},
       {5, "history", "NULL AS timeout_s"}});
  int64_t format = formatOf(connection);
  // If a writer migrates the file later, the join gives the stored values.
  for (const auto &[since, table, column] : kAdded)
    if (format > 0 && format < since)
      connection.executeScript(cat("CREATE TEMP VIEW ", table,
                                   " AS SELECT * FROM main.", table,
                                   " NATURAL LEFT JOIN (SELECT ", column, ")"));
  return format;
}

void migrate(Connection &connection) {
  if (formatOf(connection) == currentFormat())
    return;
  // Another process may migrate first, so look again under the lock.
  connection.execute("BEGIN IMMEDIATE");
  for (int64_t i = formatOf(connection); i < currentFormat(); ++i)
    connection.executeScript(kMigrations[i].sql);
  connection.executeScript(cat("PRAGMA application_id = ", kApplicationId,
                               "; PRAGMA user_version = ", currentFormat(),
                               "; COMMIT"));
}

} // namespace xetune
