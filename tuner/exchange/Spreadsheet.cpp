// Trials and suggestions as CSV, with a column for each problem key and knob.
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/exchange/Exchange.h"
#include "tuner/exchange/RecordJson.h"
#include "tuner/search/Csv.h"

#include <set>
#include <sstream>

namespace xetune {

/// A record's keys that come before its knobs, and after them.
static const Words kSeriesColumns = {"target",    "device", "device_kind",
                                     "device_id", "cache",  "source"};
static const Words kResultColumns = {"status", "time_us",      "samples_us",
                                     "reason", "verification", "binary_hash",
                                     "binary", "tools",        "recorded"};

/// A spreadsheet computes a cell that starts with one of these, unless an
/// apostrophe comes first. The apostrophe is listed so that reading can tell.
static bool needsApostrophe(std::string_view text) {
  size_t first = text.find_first_not_of(" \n");
  return first != text.npos &&
         std::string_view("=+-@\t\r'").find(text[first]) != text.npos;
}

static std::string quoted(std::string text) {
  if (needsApostrophe(text))
    text.insert(0, "'");
  // Some locales split cells at semicolons, and some programs at tabs.
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos)
    return text;
  std::string cell = "\"";
  for (char c : text)
    cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

static std::string cellOf(const Json &value) {
  if (value.is_null())
    return "";
  if (value.is_string())
    return quoted(value.get<std::string>());
  if (!value.is_array())
    return value.is_object() ? quoted(dump(value)) : dump(value);
  Words items;
  for (const Json &item : value)
    items.push_back(item.is_string() ? item.get<std::string>() : dump(item));
  return quoted(join(items, " "));
}

/// Visits the records that a row can hold, and counts the others.
static size_t forEachRow(const RecordSource &records,
                         const std::function<void(const Json &)> &visit) {
  size_t others = 0;
  records([&](const Record &record) {
    if (std::holds_alternative<Trial>(record) ||
        std::holds_alternative<Suggestion>(record))
      visit(toJson(record));
    else
      ++others;
  });
  return others;
}

/// Words and numbers of a list are parted by spaces, which a free key's may
/// hold. So such a key's cell is JSON, but for a plain word.
static bool looksLikeJson(const std::string &cell) {
  return cell.find_first_of("[{\"\r\n") != std::string::npos;
}

static Json keyCell(const Key &key, const Json &value) {
  bool isPlain = value.is_string() && !looksLikeJson(value);
  return key.kind != Key::Free || isPlain ? value : Json(dump(value));
}

/// Sets apart a custom kernel's knob that has the name of another column.
constexpr std::string_view kKnobPrefix = "config.";

static void writeCsv(const RecordSource &records, const Sink &out) {
  Words columns = {"kernel"};
  std::set<std::string> knobs;
  size_t others = forEachRow(records, [&](const Json &record) {
    for (const Key &key : findFamily(record["problem"]["kernel"]).keys)
      if (!std::ranges::count(columns, key.name))
        columns.push_back(key.name);
    for (const auto &knob : record["config"].items())
      knobs.insert(knob.key());
  });
  columns.insert(columns.end(), kSeriesColumns.begin(), kSeriesColumns.end());
  std::map<std::string, std::string> knobColumns;
  for (const std::string &knob : knobs) {
    bool taken = std::ranges::count(columns, knob) ||
                 std::ranges::count(kResultColumns, knob) || knob == "label";
    columns.push_back(knobColumns[knob] = cat(taken ? kKnobPrefix : "", knob));
  }
  columns.insert(columns.end(), kResultColumns.begin(), kResultColumns.end());

  auto writeRow = [&](const auto &valueOf) {
    Words cells;
    for (const std::string &column : columns)
      cells.push_back(cellOf(valueOf(column)));
    out.write(join(cells, ",") + "\n");
  };
  writeRow([](const std::string &column) { return Json(column); });
  forEachRow(records, [&](const Json &record) {
    Json flat = record;
    const Json &problem = record["problem"];
    flat["kernel"] = problem["kernel"];
    for (const Key &key : findFamily(problem["kernel"]).keys)
      if (problem.contains(key.name))
        flat[key.name] = keyCell(key, problem[key.name]);
    for (const auto &knob : record["config"].items())
      flat[knobColumns.at(knob.key())] = knob.value();
    writeRow([&](const std::string &column) { return flat[column]; });
  });
  if (others > 0)
    out.warn(cat("left out ", others,
                 " comparisons and history records; jsonl holds everything"));
}

static Words wordsOf(const std::string &cell) {
  std::istringstream stream(cell);
  return {std::istream_iterator<std::string>(stream), {}};
}

static Json numberOf(const std::string &column, const std::string &cell) {
  std::optional<double> number = parseNumber(cell);
  if (!number)
    throw InputError(
        cat(column, " is '", cell, "', which is not a number such as 1.5"));
  // A program may well write 64 as 64.0.
  bool isWhole = std::abs(*number) <= INT32_MAX && *number == int64_t(*number);
  return isWhole ? Json(int64_t(*number)) : Json(*number);
}

static Json problemValue(const Key &key, const std::string &cell) {
  if (key.kind == Key::Size || key.kind == Key::Axis)
    return numberOf(key.name, cell);
  if (key.kind == Key::AxisList || key.kind == Key::SizeList ||
      key.kind == Key::ShapeList) {
    Json items = Json::array();
    for (const std::string &word : wordsOf(cell))
      items.push_back(key.kind == Key::ShapeList ? Json::parse(word)
                                                 : numberOf(key.name, word));
    return items;
  }
  if (key.kind == Key::Free || key.kind == Key::SizeTable)
    return looksLikeJson(cell) ? Json::parse(cell) : Json(cell);
  if (key.kind == Key::WordList)
    return wordsOf(cell);
  std::string word = lowercase(cell);
  bool isFlag = key.kind == Key::Flag && (word == "true" || word == "false");
  return isFlag ? Json(word == "true") : Json(cell);
}

static Json recordValue(const std::string &column, const std::string &cell) {
  if (column == "time_us")
    return numberOf(column, cell);
  if (column == "binary" || column == "tools")
    return Json::parse(cell);
  if (column != "samples_us")
    return cell;
  Json samples = Json::array();
  for (const std::string &word : wordsOf(cell))
    samples.push_back(numberOf(column, word));
  return samples;
}

static Json recordOf(const Words &columns, const Words &row,
                     const Json &defaults) {
  std::map<std::string, std::string> cells;
  for (size_t i = 0; i < row.size(); ++i)
    if (!row[i].empty())
      cells[columns[i]] = row[i].substr(row[i].starts_with('\'') ? 1 : 0);

  Json record = {{"config", Json::object()}};
  Json problem = defaults.value("problem", Json{{"kernel", "matmul"}});
  if (auto kernel = cells.extract("kernel"))
    problem["kernel"] = kernel.mapped();
  for (const Key &key : findFamily(problem["kernel"]).keys)
    if (auto cell = cells.extract(key.name))
      problem[key.name] = problemValue(key, cell.mapped());
  record["problem"] = problem;
  for (const auto &[column, cell] : cells)
    if (std::ranges::count(kSeriesColumns, column) ||
        std::ranges::count(kResultColumns, column) || column == "label")
      record[column] = recordValue(column, cell);
    else
      record["config"][column.substr(
          column.starts_with(kKnobPrefix) ? kKnobPrefix.size() : 0)] =
          numberOf(column, cell);
  return record;
}

static std::vector<Record> readRows(const ImportFile &file) {
  CsvTable table = parseCsv(file.text, file.path);
  std::vector<Record> records;
  for (const CsvRow &row : table.rows)
    atLine(file, row.line, [&] {
      records.push_back(
          recordFrom(recordOf(table.header.cells, row.cells, file.defaults),
                     file.defaults));
    });
  return records;
}

Format csvFormat() { return {"csv", writeCsv, readRows}; }

} // namespace xetune
