#include "tuner/input/ProblemsCsv.h"

#include "space/Family.h"
#include "space/Text.h"
#include "tuner/input/RunFile.h"

#include <algorithm>
#include <set>

namespace xetune {

static Words split(std::string_view text, std::string_view separators) {
  Words words;
  while (!text.empty()) {
    size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0)
      words.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return words;
}

/// "Head dim" names `head_dim`.
static std::string keyOf(std::string_view heading) {
  return join(split(lowercase(heading), " -\""), "_");
}

static bool isProblemKey(const std::string &name) {
  return name == "kernel" || name == "weight" ||
         std::ranges::any_of(allFamilies(), [&](const Family &family) {
           return std::ranges::count(family.keys, name, &Key::name) > 0;
         });
}

static bool isTotal(const std::string &cell) {
  static const Words labels = {"total", "totals", "subtotal", "grand_total"};
  return std::ranges::count(labels, keyOf(cell)) > 0;
}

/// Empties the lines above the one that names the columns, such as a title.
static void dropTitle(std::string &text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr size_t kMostBytes = 4096;
  if (text.starts_with(kByteOrderMark))
    text.erase(0, kByteOrderMark.size());
  for (size_t start = 0; start < std::min(text.size(), kMostBytes);) {
    size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    if (std::ranges::any_of(split(text.substr(start, end - start), ",;\t"),
                            isProblemKey, keyOf)) {
      std::string title = text.substr(0, start);
      std::erase_if(title, [](char c) { return c != '\r' && c != '\n'; });
      text.replace(0, start, title);
      return;
    }
    start = end + 1;
  }
}

namespace {

/// One cell of the table, which becomes a value by its key's kind.
struct Cell {
  const std::string &key, &path;
  size_t line;

  Yaml scalar(const std::string &text) const {
    return Yaml::scalar(key, text, path, line);
  }

  Yaml list(const std::string &text, std::string_view separators) const {
    std::vector<Yaml> items;
    for (const std::string &word : split(text, cat(separators, "[]() ,;'")))
      items.push_back(scalar(word));
    return scalar(text).listOf(std::move(items));
  }

  /// A spreadsheet writes [4, 1024] as "4,1024", and 4096 as "4,096".
  Yaml numbers(const std::string &text) const {
    if (text.find_first_of("[(") == std::string::npos &&
        text.find(',') != std::string::npos &&
        text.find(", ") == std::string::npos)
      scalar(text).fail(cat("'", text,
                            "' could be one number or several; write "
                            "lists as 4x128 or [4, 128]"));
    return list(text, "xX*");
  }

  Yaml shapes(const std::string &text) const {
    std::vector<Yaml> items;
    bool bracketed = text.find_first_of("[(") != std::string::npos;
    for (const std::string &shape : split(text, bracketed ? "])" : " ,;"))
      items.push_back(list(shape, "xX*"));
    return scalar(text).listOf(std::move(items));
  }

  Yaml value(Key::Kind kind, const std::string &text) const {
    switch (kind) {
    case Key::WordList:
      return list(text, "+");
    case Key::AxisList:
    case Key::SizeList:
      return numbers(text);
    case Key::ShapeList:
      return shapes(text);
    case Key::Flag:
      return scalar(text == "1" ? "true" : text == "0" ? "false" : text);
    case Key::Size:
      if (text.find("E+") != std::string::npos)
        scalar(text).fail(cat("'", key, "' is ", text,
                              ", which may have been rounded; format the "
                              "column as plain numbers"));
      return text.starts_with('[') ? list(text, "") : scalar(text);
    default:
      return scalar(text);
    }
  }
};

} // namespace

/// The key of each column, or "" for one that is passed over.
static Words columnKeys(const CsvTable &table,
                        const std::set<std::string> &ignored) {
  Words keys;
  for (const std::string &heading : table.header.cells) {
    std::string key = keyOf(heading);
    if (ignored.contains(key))
      key.clear();
    else if (!isProblemKey(key))
      throw table.error(
          table.header,
          cat("the column '", heading.substr(0, 64),
              "' is no key of a problem; rename it, or pass it over with "
              "problems_csv: {file: ..., ignore: [its name]}"));
    else if (std::ranges::count(keys, key))
      throw table.error(table.header, cat("two columns are '", key, "'"));
    keys.push_back(key);
  }
  return keys;
}

static Yaml problemOf(const CsvTable &table, const CsvRow &row,
                      const Words &keys, const std::vector<Yaml> &defaults) {
  std::vector<Yaml> entries;
  auto find = [&](const std::string &key) {
    return std::ranges::find(entries, key, &Yaml::key);
  };
  for (size_t i = 0; i < keys.size(); ++i)
    if (keys[i] == "kernel" && !row.cells[i].empty())
      entries.push_back(
          Yaml::scalar("kernel", row.cells[i], table.path, row.line));
  if (entries.empty())
    entries.push_back(*std::ranges::find(defaults, "kernel", &Yaml::key));
  const Yaml kernel = entries.front();
  std::string name = kernel.text();
  const Family &family = *kernel.blaming([&] { return &findFamily(name); });

  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].empty() || keys[i] == "kernel" || row.cells[i].empty())
      continue;
    auto key = std::ranges::find(family.keys, keys[i], &Key::name);
    entries.push_back(Cell{keys[i], table.path, row.line}.value(
        key == family.keys.end() ? Key::Word : key->kind, row.cells[i]));
  }
  for (const Yaml &entry : defaults)
    if (find(entry.key()) == entries.end())
      entries.push_back(entry);
  return Yaml::scalar("", "", table.path, row.line).mapOf(std::move(entries));
}

std::vector<Yaml> problemRows(const CsvTable &table, const Yaml &settings) {
  std::set<std::string> ignored = {"name",        "label",   "layer",
                                   "description", "comment", "comments",
                                   "note",        "notes",   "remarks"};
  std::vector<Yaml> defaults;
  if (settings.isMap()) {
    for (const Yaml &entry : settings.entries()) {
      if (entry.key() == "ignore")
        for (const Yaml &column : entry.items())
          ignored.insert(keyOf(column.text()));
      else if (entry.key() != "file")
        defaults.push_back(entry);
    }
  }
  // Only the first of a key counts.
  defaults.push_back(Yaml::scalar("kernel", "matmul", table.path, 1));

  Words keys = columnKeys(table, ignored);
  if (table.rows.empty())
    throw table.error(table.header, "there are no rows below the column names");
  if (table.rows.size() > kMaxProblems)
    throw table.error(
        table.rows[kMaxProblems],
        cat("more than ", kMaxProblems, " problems; split the run"));
  std::vector<Yaml> problems;
  for (const CsvRow &row : table.rows) {
    if (std::ranges::any_of(row.cells, isTotal))
      throw table.error(row, "this row holds totals, not a problem; delete it");
    problems.push_back(problemOf(table, row, keys, defaults));
  }
  return problems;
}

static std::string fileOf(const Yaml &settings) {
  if (!settings.isMap())
    return settings.text();
  for (const Yaml &entry : settings.entries())
    if (entry.key() == "file")
      return entry.text();
  settings.fail("'problems_csv' needs 'file', as in {file: shapes.csv}");
}

static CsvTable readTable(const Yaml &settings, const std::string &path) {
  std::string text = settings.blaming([&] { return readInputFile(path); });
  if (text.find('\0') != std::string::npos)
    throw InputError(cat(path, " is a workbook or UTF-16 text; save it as "
                               "CSV in UTF-8"));
  dropTitle(text);
  return parseCsv(text, path);
}

std::vector<Yaml> loadProblemsCsv(const Yaml &value,
                                  const std::filesystem::path &folder) {
  std::vector<Yaml> problems;
  for (const Yaml &settings : value.items()) {
    CsvTable table = readTable(settings, pathFrom(folder, fileOf(settings)));
    std::ranges::copy(problemRows(table, settings),
                      std::back_inserter(problems));
    if (problems.size() > kMaxProblems)
      settings.fail(
          cat("more than ", kMaxProblems, " problems; split the run"));
  }
  return problems;
}

} // namespace xetune
