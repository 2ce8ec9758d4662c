// Reads CSV as spreadsheets and scripts save it.
#pragma once

#include "space/Error.h"
#include "space/Problem.h"

#include <optional>

namespace xetune {

struct CsvRow {
  /// Where the row starts, from 1.
  size_t line;
  Words cells;
};

/// Every column has a name of its own, and every row a cell for each column.
struct CsvTable {
  std::string path;
  CsvRow header;
  std::vector<CsvRow> rows;

  // These throw `InputError` if there is no such column, or no number.
  size_t column(const std::string &name) const;
  double number(const CsvRow &row, size_t column) const;

  /// An error that names the file and the row's line.
  InputError error(const CsvRow &row, const std::string &message) const;
};

/// Takes a byte order mark, any line ending, quotes, blank lines, spaces around
/// cells, and commas, semicolons or tabs between them. `path` is for messages.
CsvTable parseCsv(std::string_view text, const std::string &path);
CsvTable readCsv(const std::string &path);

/// A file's bytes. Throws `InputError` if it is unreadable, or not UTF-8 text.
std::string readText(const std::string &path);

/// The finite number that is the whole of `text`, if it is one.
std::optional<double> parseNumber(std::string_view text);

} // namespace xetune
