#include "tuner/input/ProblemsCsv.h"

#include "codegen/system/Files.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/formats/Cells.h"
#include "tuner/formats/Table.h"
#include "tuner/input/RunFile.h"

namespace xetune {
namespace {

/// What the run file says about a table.
struct TableSettings {
  std::set<std::string> ignored;
  /// The keys for empty cells and missing columns, apart from the kernel.
  std::vector<Yaml> defaults;
  std::string kernel = kDefaultKernel;
};

} // namespace

static TableSettings readSettings(const Yaml &value) {
  TableSettings settings;
  if (!value.isMap())
    return settings;
  for (const Yaml &entry : value.entries()) {
    if (entry.key() == "ignore") {
      for (const Yaml &column : entry.items())
        settings.ignored.insert(columnKey(column.text()));
    } else if (entry.key() == "kernel") {
      std::string name = entry.text();
      settings.kernel = entry.blaming([&] { return findFamily(name).name; });
    } else if (entry.key() != "file") {
      settings.defaults.push_back(entry);
    }
  }
  return settings;
}

static bool isColumn(const std::string &key) {
  return key == "weight" || isProblemKey(key);
}

/// The key of each column, or "" for one that is passed over.
static Strings columnKeys(const TableReader &table,
                          const std::set<std::string> &ignored) {
  Strings keys;
  for (const std::string &heading : table.headings()) {
    std::string key = columnKey(heading);
    if (ignored.contains(key) || isRemarkColumn(key) || isNameColumn(key))
      key.clear();
    else if (!isColumn(key))
      throw table.headerError(
          cat("the column '", heading.substr(0, 64),
              "' is no key of a problem; check its spelling, or if it does not "
              "change the problem, pass it over with "
              "problems_csv: {file: ..., ignore: [its name]}"));
    else if (std::ranges::count(keys, key))
      throw table.headerError(cat("two columns are '", key, "'"));
    keys.push_back(key);
  }
  return keys;
}

static Yaml toYaml(const std::string &key, const Json &value,
                   const std::string &path, size_t line) {
  if (!value.is_structured())
    return Yaml::scalar(
        key, value.is_string() ? value.get<std::string>() : dump(value), path,
        line);
  std::vector<Yaml> parts;
  for (const auto &item : value.items())
    parts.push_back(
        toYaml(value.is_array() ? key : item.key(), item.value(), path, line));
  Yaml place = Yaml::scalar(key, "", path, line);
  return value.is_array() ? place.listOf(std::move(parts))
                          : place.mapOf(std::move(parts));
}

static Json problemOf(TableReader &table, const Strings &keys,
                      const Strings &cells, std::string kernel) {
  for (size_t i = 0; i < keys.size(); ++i)
    if (keys[i] == "kernel" && !cells[i].empty())
      kernel = cells[i];
  const Family &family = findFamily(kernel);
  Json problem = {{"kernel", kernel}};
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].empty() || keys[i] == "kernel" || cells[i].empty())
      continue;
    if (keys[i] == kPinKey)
      problem[kPinKey] = parseJsonCell(cells[i]);
    else
      problem[keys[i]] = keys[i] == "weight"
                             ? Json(table.number(keys[i], cells[i]))
                             : problemCell(family.key(keys[i]), cells[i]);
  }
  return problem;
}

std::vector<Yaml> problemRows(InputFile &file, const Yaml &value) {
  TableSettings settings = readSettings(value);
  TableReader table(file, isColumn);
  Strings keys = columnKeys(table, settings.ignored);
  std::vector<Yaml> problems;
  table.forEachRow([&](const Strings &cells) {
    if (problems.size() == kMaxProblems)
      throw InputError(
          cat("more than ", kMaxProblems, " problems; split the run"));
    Json own = problemOf(table, keys, cells, settings.kernel);
    Yaml row = toYaml("", own, file.path, table.line());
    std::vector<Yaml> entries = row.entries();
    for (const Yaml &entry : settings.defaults)
      if (!own.contains(entry.key()))
        entries.push_back(entry);
    problems.push_back(row.mapOf(std::move(entries)));
  });
  if (problems.empty())
    throw table.headerError("there are no rows below the column names");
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

std::vector<Yaml> loadProblemsCsv(const Yaml &value,
                                  const std::filesystem::path &folder) {
  std::vector<Yaml> problems;
  for (const Yaml &settings : value.items()) {
    std::string path = pathFrom(folder, fileOf(settings));
    InputFile file(path, settings.blaming([&] { return readInputFile(path); }));
    std::ranges::copy(problemRows(file, settings),
                      std::back_inserter(problems));
    if (problems.size() > kMaxProblems)
      settings.fail(
          cat("more than ", kMaxProblems, " problems; split the run"));
  }
  return problems;
}

} // namespace xetune
