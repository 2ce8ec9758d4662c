#include "tuner/search/Csv.h"

#include "space/Text.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace xetune {
namespace {

class Scanner {
public:
  Scanner(std::string_view text, const CsvTable &table);
  /// The next row that has anything in it.
  std::optional<CsvRow> nextRow();

private:
  bool take(std::string_view prefix);
  bool takeLineEnd();
  std::string_view takeBare();
  std::string takeQuoted(const CsvRow &row);
  std::string takeCell(const CsvRow &row);

  std::string_view rest;
  const CsvTable &table;
  std::string separator = ",";
  size_t line = 1;
};

} // namespace

static std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

Scanner::Scanner(std::string_view text, const CsvTable &table)
    : rest(text), table(table) {
  take("\xEF\xBB\xBF");
  while (takeLineEnd())
    ;
  std::string_view header = rest.substr(0, rest.find_first_of("\r\n"));
  for (char other : {';', '\t'})
    if (std::ranges::count(header, other) >
        std::ranges::count(header, separator[0]))
      separator = other;
}

bool Scanner::take(std::string_view prefix) {
  if (!rest.starts_with(prefix))
    return false;
  rest.remove_prefix(prefix.size());
  return true;
}

bool Scanner::takeLineEnd() {
  if (!take("\r\n") && !take("\n") && !take("\r"))
    return false;
  ++line;
  return true;
}

std::string_view Scanner::takeBare() {
  std::string_view cell =
      rest.substr(0, rest.find_first_of(separator + "\r\n"));
  rest.remove_prefix(cell.size());
  return trimmed(cell);
}

std::string Scanner::takeQuoted(const CsvRow &row) {
  std::string cell;
  while (!rest.empty()) {
    if (take("\"\"")) {
      cell += '"';
    } else if (take("\"")) {
      return cell;
    } else if (takeLineEnd()) {
      cell += '\n';
    } else {
      cell += rest.front();
      rest.remove_prefix(1);
    }
  }
  throw table.error(row, "a quote is never closed");
}

std::string Scanner::takeCell(const CsvRow &row) {
  while (take(" "))
    ;
  if (!take("\""))
    return std::string(takeBare());
  std::string cell = takeQuoted(row);
  if (!takeBare().empty())
    throw table.error(row, "text follows a closing quote; write a quote inside "
                           "a cell as \"\"");
  return std::string(trimmed(cell));
}

std::optional<CsvRow> Scanner::nextRow() {
  while (!rest.empty()) {
    CsvRow row{line};
    row.cells.push_back(takeCell(row));
    while (take(separator))
      row.cells.push_back(takeCell(row));
    takeLineEnd();
    if (!std::ranges::all_of(row.cells, &std::string::empty))
      return row;
  }
  return std::nullopt;
}

/// Spreadsheets pad rows with empty cells.
static void dropPadding(Words &cells, size_t keep) {
  while (cells.size() > keep && cells.back().empty())
    cells.pop_back();
}

static void checkHeader(const CsvTable &table) {
  const Words &names = table.header.cells;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty())
      throw table.error(table.header,
                        cat("column ", i + 1,
                            " has no name; name it, or delete it if it only "
                            "numbers the rows"));
    if (std::ranges::count(names, names[i]) > 1)
      throw table.error(table.header,
                        cat("two columns are named '", names[i], "'"));
  }
}

CsvTable parseCsv(std::string_view text, const std::string &path) {
  CsvTable table{path};
  Scanner scanner(text, table);
  std::optional<CsvRow> header = scanner.nextRow();
  if (!header)
    throw InputError(cat(path, ":1: the file is empty; it needs a line of "
                               "column names, then the rows"));
  table.header = std::move(*header);
  dropPadding(table.header.cells, 0);
  checkHeader(table);

  size_t width = table.header.cells.size();
  while (std::optional<CsvRow> row = scanner.nextRow()) {
    dropPadding(row->cells, width);
    if (row->cells.size() != width)
      throw table.error(*row,
                        cat("the header has ", width,
                            " cells, but the row has ", row->cells.size()));
    table.rows.push_back(std::move(*row));
  }
  return table;
}

CsvTable readCsv(const std::string &path) {
  return parseCsv(readText(path), path);
}

size_t CsvTable::column(const std::string &name) const {
  auto found = std::ranges::find(header.cells, name);
  if (found == header.cells.end())
    throw error(header, cat("no column is named '", name, "'; there are ",
                            join(header.cells)));
  return found - header.cells.begin();
}

double CsvTable::number(const CsvRow &row, size_t column) const {
  if (std::optional<double> value = parseNumber(row.cells[column]))
    return *value;
  throw error(row, cat(header.cells[column], " is '", row.cells[column],
                       "', which is not a number such as 1.5"));
}

InputError CsvTable::error(const CsvRow &row,
                           const std::string &message) const {
  return InputError(cat(path, ":", row.line, ": ", message));
}

std::string readText(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw InputError(cat("cannot read ", path, ": ",
                         std::generic_category().message(errno)));
  if (std::filesystem::is_directory(path))
    throw InputError(cat(path, " is a folder; name a file in it"));
  std::ostringstream buffer;
  buffer << file.rdbuf();
  std::string text = std::move(buffer).str();
  if (text.starts_with("\x1F\x8B"))
    throw InputError(cat(path, " is compressed; unpack it with gunzip"));
  if (text.find('\0') != std::string::npos)
    throw InputError(cat(path, ":1: this is UTF-16 or binary data; save it as "
                               "UTF-8 text"));
  return text;
}

std::optional<double> parseNumber(std::string_view text) {
  if (text.starts_with('+'))
    text.remove_prefix(1);
  double value = 0;
  const char *last = std::to_address(text.end());
  auto [end, error] =
      std::from_chars(std::to_address(text.begin()), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value))
    return std::nullopt;
  return value;
}

} // namespace xetune
