// The part of `Database` that keeps what run files call their problems.
#include "db/storage/Columns.h"
#include "db/storage/Database.h"
#include "db/storage/Schema.h"

namespace xetune {

bool Database::insert(const Naming &naming) {
  return connection.execute("INSERT OR IGNORE INTO names VALUES (?, ?)",
                            dump(naming.problem), naming.name);
}

std::vector<Naming> Database::namings() {
  std::vector<Naming> all;
  if (hasTable(connection, "names"))
    for (Rows row = connection.query(
             "SELECT problem, name FROM names ORDER BY problem, name");
         row.next();)
      all.push_back({.problem = parsed<Problem>(row, 0),
                     .name = std::string(row.text(1))});
  return all;
}

} // namespace xetune
