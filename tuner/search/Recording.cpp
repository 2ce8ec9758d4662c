#include "tuner/search/Recording.h"

#include "space/Text.h"
#include "tuner/search/Csv.h"
#include "tuner/search/T4.h"

#include <algorithm>
#include <cmath>

namespace xetune {
namespace {

/// Numbers sort by value and before text, and 16.0 is 16.
using Level = std::variant<double, std::string>;
using Codes = std::map<Level, int32_t>;

} // namespace

static Level levelOf(const std::string &text) {
  if (std::optional<double> number = parseNumber(text))
    return *number;
  return text;
}

static bool isKnobValue(const Level &level) {
  const double *number = std::get_if<double>(&level);
  return number && *number == std::trunc(*number) &&
         std::abs(*number) <= INT32_MAX;
}

static Codes codesOf(const std::vector<RecordedRow> &rows, size_t column) {
  Codes codes;
  for (const RecordedRow &row : rows)
    codes.try_emplace(levelOf(row.values[column]));
  bool keepValues =
      std::ranges::all_of(codes, isKnobValue, &Codes::value_type::first);
  int32_t next = 1;
  for (auto &[level, code] : codes)
    code = keepValues ? int32_t(std::get<double>(level)) : next++;
  return codes;
}

/// The rows as points, and how many knobs those have.
static std::pair<std::vector<Point>, size_t>
encode(const std::vector<RecordedRow> &rows, const std::string &path) {
  std::vector<Point> points(rows.size());
  size_t knobs = 0;
  for (size_t column = 0; column < rows.front().values.size(); ++column) {
    Codes codes = codesOf(rows, column);
    if (codes.size() == 1)
      continue;
    if (knobs == Point().size())
      throw InputError(cat(path, ": more than ", knobs,
                           " parameters vary; remove those that are results"));
    for (size_t i = 0; i < rows.size(); ++i)
      points[i][knobs] = codes[levelOf(rows[i].values[column])];
    ++knobs;
  }
  return {std::move(points), knobs};
}

Recording makeRecording(const std::vector<RecordedRow> &rows,
                        const std::string &path) {
  if (std::ranges::none_of(rows, [](auto &row) { return bool(row.time); }))
    throw InputError(
        cat(path, ": no config has a time, so there is no optimum to find"));
  auto [points, knobs] = encode(rows, path);
  Recording recording{Space(knobs, knobs), {}, INFINITY};
  for (size_t i = 0; i < rows.size(); ++i) {
    auto [known, isNew] = recording.times.try_emplace(points[i], rows[i].time);
    if (known->second != rows[i].time)
      throw InputError(
          cat(rows[i].where, ": the same config has another time at ",
              rows[std::ranges::find(points, points[i]) - points.begin()].where,
              "; keep one, or add the parameter that tells them apart"));
    recording.optimum =
        std::min(recording.optimum, rows[i].time.value_or(INFINITY));
  }
  // Sorted, so that the order of a file's rows changes no search.
  std::ranges::sort(points);
  points.erase(std::ranges::unique(points).begin(), points.end());
  for (const Point &point : points)
    recording.space.addBlock({point});
  return recording;
}

static bool namesTime(const std::string &name) {
  static const Words spellings = {"time", "times", "timems", "timeus",
                                  "timens"};
  std::string letters = lowercase(name);
  std::erase_if(letters, [](char c) {
    return std::string_view(" _-()[]").find(c) != std::string_view::npos;
  });
  return std::ranges::count(spellings, letters) != 0;
}

static size_t timeColumn(const CsvTable &table) {
  const Words &names = table.header.cells;
  if (std::ranges::count_if(names, namesTime) != 1)
    throw table.error(table.header,
                      cat("exactly one column must hold the time, and be named "
                          "time_ms, time_us or time; the columns are ",
                          join(names)));
  if (names.size() == 1)
    throw table.error(table.header, "there is no parameter beside the time");
  return std::ranges::find_if(names, namesTime) - names.begin();
}

static std::optional<double> timeOf(const CsvTable &table, const CsvRow &row,
                                    size_t column) {
  const std::string &cell = row.cells[column];
  std::optional<double> time = parseNumber(cell);
  if (!cell.empty() && time.value_or(0) <= 0)
    throw table.error(row, cat(table.header.cells[column], " is '", cell,
                               "'; write a positive number such as 1.5, or "
                               "nothing for a config that failed"));
  return time;
}

static std::vector<RecordedRow> csvRows(const CsvTable &table) {
  size_t time = timeColumn(table);
  std::vector<RecordedRow> rows;
  for (const CsvRow &row : table.rows) {
    Words values;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (i == time)
        continue;
      if (row.cells[i].empty())
        throw table.error(
            row, cat(table.header.cells[i], " is empty; only the time may be"));
      values.push_back(row.cells[i]);
    }
    rows.push_back({cat(table.path, ":", row.line), std::move(values),
                    timeOf(table, row, time)});
  }
  return rows;
}

Recording parseRecording(std::string_view text, const std::string &path) {
  size_t first = text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  bool isJson = lowercase(path).ends_with(".json") ||
                (first != std::string_view::npos && text[first] == '{');
  return makeRecording(
      isJson ? t4Rows(text, path) : csvRows(parseCsv(text, path)), path);
}

Recording readRecording(const std::string &path) {
  return parseRecording(readText(path), path);
}

} // namespace xetune
