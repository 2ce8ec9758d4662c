// The part of `Database` that keeps the code of trials.
#include "db/storage/Columns.h"
#include "db/storage/Database.h"

namespace xetune {

constexpr std::string_view kThatTrial =
    " WHERE series = ?1 AND config = ?2 AND recorded = ?3";

void Database::attachCode(const Trial &trial) {
  const Code &code = *trial.code;
  if (connection.execute(
          cat("UPDATE trials SET code = ?4", kThatTrial, " AND code IS NULL"),
          findSeries(trial.series), dump(trial.config), trial.recorded,
          code.hash))
    connection.execute("INSERT OR IGNORE INTO code"
                       " VALUES (?, ?, ?, ?)",
                       code.hash, code.interface, Blob{code.spirv},
                       Blob{code.native});
}

std::optional<Code> Database::codeWithHash(std::string_view hash) {
  if (hash.empty())
    return std::nullopt;
  Rows row = connection.query(
      "SELECT interface, spirv, native FROM code WHERE hash = ?", hash);
  if (!row.next())
    return std::nullopt;
  return Code{.interface = std::string(row.text(0)),
              .spirv = std::string(row.text(1)),
              .native = std::string(row.text(2)),
              .hash = std::string(hash)};
}

std::optional<Code> Database::codeOf(const Trial &trial) {
  Rows row = connection.query(cat("SELECT code FROM trials", kThatTrial),
                              findSeries(trial.series), dump(trial.config),
                              trial.recorded);
  return row.next() ? codeWithHash(row.text(0)) : std::nullopt;
}

} // namespace xetune
