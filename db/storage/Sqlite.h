// SQLite with ownership, cached statements, and our errors.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

struct sqlite3;
struct sqlite3_stmt;

namespace xetune {

class Connection;

/// Bytes that are no text. `Rows::text` reads them back.
struct Blob {
  const std::string &bytes;
};

/// A statement that is being stepped. It is reset on destruction.
class Rows {
public:
  Rows(Connection &connection, sqlite3_stmt *statement);

  bool next();
  int64_t integer(int column) const;
  std::optional<double> real(int column) const;
  /// Valid until the next row.
  std::string_view text(int column) const;

private:
  friend class Connection;
  void bind(int index, int64_t value);
  void bind(int index, std::optional<double> value);
  void bind(int index, std::string_view value);
  void bind(int index, Blob value);

  Connection &connection;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt *)> statement;
};

/// Not for use by two threads at once. A file that is no database, or a
/// damaged one, is an `InputError`; other failures are `MachineError`s.
class Connection {
public:
  Connection(std::string path, bool writable);

  /// Values are always bound, never spliced into `sql`. One statement cannot be
  /// started again while its rows are being read.
  template <typename... Values>
  Rows query(std::string_view sql, const Values &...values) {
    Rows rows(*this, prepare(sql));
    [[maybe_unused]] int index = 0;
    (rows.bind(++index, values), ...);
    return rows;
  }

  /// Returns whether any row changed.
  template <typename... Values>
  bool execute(std::string_view sql, const Values &...values) {
    query(sql, values...).next();
    return changedRows();
  }

  void executeScript(const std::string &sql);
  /// Ends any open transaction without its changes.
  void rollBack() noexcept;

  const std::string path;

private:
  friend class Rows;
  sqlite3_stmt *prepare(std::string_view sql);
  bool changedRows() const;
  void check(int code) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3 *)> handle;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt *)>,
           std::less<>>
      statements;
};

} // namespace xetune
