#include "tuner/formats/Table.h"

#include "space/Text.h"
#include "tuner/formats/Cells.h"

namespace xetune {

std::string columnKey(std::string_view heading) {
  std::string text = replaceAll(lowercase(trim(heading)), "µ", "u");
  return join(split(text, " \n-\"()[]"), "_");
}

bool isRemarkColumn(const std::string &key) {
  static const Strings keys = {"description", "comment", "comments", "note",
                               "notes",       "remark",  "remarks"};
  return std::ranges::count(keys, key) > 0;
}

static bool namesTotals(const std::string &cell) {
  static const Strings labels = {"total", "totals", "subtotal", "grand total"};
  // Most cells are numbers, which this passes over without a copy.
  return cell.size() >= 5 && cell.size() <= 11 &&
         std::isalpha(uint8_t(cell[0])) &&
         std::ranges::count(labels, lowercase(cell)) > 0;
}

namespace {

struct Header {
  size_t offset = 0;
  char delimiter = ',';
  size_t knownKeys = 0, cells = 0;
};

} // namespace

/// If no row has a known key, this gives the first, for the caller to refuse.
static Header
findHeader(std::string_view head,
           const std::function<bool(const std::string &)> &isKnown) {
  constexpr int kMaxTitleLines = 50;
  std::string delimiters = ",;\t";
  std::optional<Header> best;
  size_t offset = 0;
  for (int i = 0; i < kMaxTitleLines && offset < head.size(); ++i) {
    std::string_view line =
        head.substr(offset, head.find('\n', offset) - offset);
    size_t start = std::exchange(offset, offset + line.size() + 1);
    // Excel's way to name the delimiter.
    if (line.size() == 5 && lowercase(line).starts_with("sep=")) {
      delimiters.insert(0, 1, line.back());
      continue;
    }
    for (char delimiter : delimiters) {
      Strings cells = split(line, {&delimiter, 1});
      Header header{
          .offset = start,
          .delimiter = delimiter,
          .knownKeys = size_t(std::ranges::count_if(cells, isKnown, columnKey)),
          .cells = cells.size()};
      // Rows of data must never be passed over as a title.
      if (best && header.knownKeys == 0 &&
          std::ranges::count_if(cells, [](const std::string &cell) {
            return parseNumber(columnKey(cell)).has_value();
          }) > 1)
        return *best;
      bool mayReplace = !best || header.knownKeys > 0 || best->offset == start;
      if (mayReplace && !trim(line).empty() &&
          (!best || std::pair(header.knownKeys, header.cells) >
                        std::pair(best->knownKeys, best->cells)))
        best = header;
    }
  }
  return best.value_or(Header());
}

/// Spreadsheets pad rows with empty cells.
static void dropPadding(Strings &cells, size_t keep) {
  while (cells.size() > keep && cells.back().empty())
    cells.pop_back();
}

TableReader::TableReader(
    InputFile &file, const std::function<bool(const std::string &)> &isKnown)
    : file(file) {
  constexpr size_t kMaxColumns = 4096;
  Header header = findHeader(file.rewind(), isKnown);
  delimiter = header.delimiter;
  commaIsDecimal = delimiter == ';';
  for (size_t i = 0; i < header.offset; ++i)
    file.sbumpc();
  if (!readRow(written))
    throw file.error(1, "the file is empty; it needs a line of column names, "
                        "then the rows");
  headerLine = rowLine;
  dropPadding(written, 0);
  if (written.size() > kMaxColumns)
    throw headerError(cat("there are more than ", kMaxColumns, " columns"));

  Strings keys;
  std::ranges::transform(written, std::back_inserter(keys), columnKey);
  for (size_t i = 0; i < written.size(); ++i) {
    if (written[i].empty())
      throw headerError(cat("column ", i + 1,
                            " has no name; name it, or delete it if it only "
                            "numbers the rows"));
    if (std::ranges::count(written, written[i]) > 1)
      throw headerError(cat("two columns are named '", written[i], "'"));
    bool isShared = std::ranges::count(keys, keys[i]) > 1;
    normalized.push_back(isShared ? written[i] : keys[i]);
  }
}

InputError TableReader::headerError(const std::string &message) const {
  return file.error(headerLine, message);
}

void TableReader::readCell(std::string &cell) {
  auto readBare = [&](std::string &text) {
    for (int c = file.sgetc(); c != EOF && c != '\n' && char(c) != delimiter;
         c = file.snextc())
      text += char(c);
  };
  while (file.sgetc() == ' ')
    file.sbumpc();
  if (file.sgetc() != '"') {
    readBare(cell);
  } else {
    for (int c = file.snextc(); c != '"' || file.snextc() == '"';
         c = file.snextc()) {
      if (c == EOF)
        throw file.error(rowLine, "a quote is never closed");
      cell += char(c);
    }
    std::string after;
    readBare(after);
    if (!trim(after).empty())
      throw file.error(rowLine, "text follows a closing quote; write a quote "
                                "inside a cell as \"\"");
  }
  if (std::string_view trimmed = trim(cell); trimmed.size() != cell.size())
    cell = std::string(trimmed);
}

/// Reads the next row that has anything in it.
bool TableReader::readRow(Strings &cells) {
  while (file.sgetc() != EOF) {
    rowLine = file.line();
    cells.clear();
    for (int end = 0; end != '\n' && end != EOF; end = file.sbumpc())
      readCell(cells.emplace_back());
    if (!std::ranges::all_of(cells, &std::string::empty))
      return true;
  }
  return false;
}

void TableReader::forEachRow(
    const std::function<void(const Strings &)> &visit) {
  for (Strings cells; readRow(cells);) {
    dropPadding(cells, written.size());
    // Files that were joined with `cat` repeat their header.
    if (cells == written)
      continue;
    file.atLine(rowLine, [&] {
      if (std::ranges::any_of(cells, namesTotals))
        throw InputError("this row holds totals; delete it");
      if (cells.size() != written.size())
        throw InputError(cat("the header has ", written.size(),
                             " cells, but the row has ", cells.size()));
      visit(cells);
    });
  }
  checkDecimalMarks();
}

double TableReader::number(const std::string &heading,
                           const std::string &cell) {
  std::optional<double> value = parseNumber(replaceAll(cell, ",", "."));
  if (!value)
    throw InputError(cat(heading, " is '", cell.substr(0, 64),
                         "', which is not a plain number such as 1234.5"));
  if (cell.find(',') != std::string::npos) {
    commaIsDecimal |= !mayGroupThousands(cell);
    if (!firstWithComma)
      firstWithComma = {.line = rowLine, .text = cell};
  } else if (!firstWithPoint && cell.find('.') != std::string::npos) {
    firstWithPoint = {.line = rowLine, .text = cell};
  }
  return *value;
}

void TableReader::checkDecimalMarks() const {
  if (!firstWithComma)
    return;
  if (firstWithPoint)
    throw file.error(firstWithComma->line,
                     cat("'", firstWithComma->text, "' has a comma, but '",
                         firstWithPoint->text, "' in line ",
                         firstWithPoint->line,
                         " has a point; use one decimal mark, and no "
                         "thousands separators"));
  if (!commaIsDecimal)
    throw file.error(firstWithComma->line,
                     cat("the comma in '", firstWithComma->text,
                         "' may group thousands or be a decimal mark; write "
                         "numbers such as 1234.5"));
}

} // namespace xetune
