#include "db/storage/Sqlite.h"

#include "space/Error.h"
#include "space/Text.h"

#include <sqlite3.h>

#include <filesystem>

namespace xetune {

Rows::Rows(Connection &connection, sqlite3_stmt *statement)
    : connection(connection), statement(statement, sqlite3_reset) {}

bool Rows::next() {
  int code = sqlite3_step(statement.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE)
    connection.check(code);
  return code == SQLITE_ROW;
}

int64_t Rows::integer(int column) const {
  return sqlite3_column_int64(statement.get(), column);
}

std::optional<double> Rows::real(int column) const {
  if (sqlite3_column_type(statement.get(), column) == SQLITE_NULL)
    return std::nullopt;
  return sqlite3_column_double(statement.get(), column);
}

std::string_view Rows::text(int column) const {
  const unsigned char *bytes = sqlite3_column_text(statement.get(), column);
  return {reinterpret_cast<const char *>(bytes),
          size_t(sqlite3_column_bytes(statement.get(), column))};
}

void Rows::bind(int index, int64_t value) {
  connection.check(sqlite3_bind_int64(statement.get(), index, value));
}

void Rows::bind(int index, std::optional<double> value) {
  connection.check(value ? sqlite3_bind_double(statement.get(), index, *value)
                         : sqlite3_bind_null(statement.get(), index));
}

void Rows::bind(int index, std::string_view value) {
  connection.check(sqlite3_bind_text64(statement.get(), index, value.data(),
                                       value.size(), SQLITE_TRANSIENT,
                                       SQLITE_UTF8));
}

void Rows::bind(int index, Blob value) {
  connection.check(sqlite3_bind_blob64(statement.get(), index,
                                       value.bytes.data(), value.bytes.size(),
                                       SQLITE_TRANSIENT));
}

Connection::Connection(std::string file, bool writable)
    : path(std::move(file)), handle(nullptr, sqlite3_close_v2) {
  constexpr int kBusyTimeoutMs = 60'000;
  // A journal left by a killed writer must be rolled back before anyone can
  // read, and that takes write access. SQLite does without if it has none.
  std::error_code ignored;
  bool mayRecover = std::filesystem::exists(path + "-journal", ignored);
  int flags = mayRecover ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
  if (writable)
    flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;

  // An absolute path is never read as a URI or as ":memory:".
  sqlite3 *opened = nullptr;
  int code = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &opened,
                             flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle.reset(opened);
  check(code);
  sqlite3_busy_timeout(opened, kBusyTimeoutMs);
}

sqlite3_stmt *Connection::prepare(std::string_view sql) {
  auto found = statements.find(sql);
  if (found != statements.end())
    return found->second.get();
  sqlite3_stmt *statement = nullptr;
  check(sqlite3_prepare_v2(handle.get(), sql.data(), int(sql.size()),
                           &statement, nullptr));
  statements.try_emplace(std::string(sql), statement, sqlite3_finalize);
  return statement;
}

bool Connection::changedRows() const {
  return sqlite3_changes(handle.get()) > 0;
}

void Connection::executeScript(const std::string &sql) {
  check(sqlite3_exec(handle.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Connection::rollBack() noexcept {
  sqlite3_exec(handle.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Connection::check(int code) const {
  if (code == SQLITE_OK)
    return;
  std::string message = cat(path, ": ", sqlite3_errmsg(handle.get()));
  switch (code) {
  case SQLITE_NOTADB:
    throw InputError(message + "; give --db a xetune database or a new file");
  case SQLITE_CORRUPT:
  case SQLITE_ERROR:
    throw InputError(message +
                     "; the file is damaged, so restore a copy or try "
                     "sqlite3's .recover");
  case SQLITE_CANTOPEN:
    throw InputError(message + "; check that its folder exists and that you "
                               "may use it");
  default:
    throw MachineError(message);
  }
}

} // namespace xetune
