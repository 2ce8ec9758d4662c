#include "tuner/formats/RecordedSpace.h"

#include "space/Text.h"
#include "tuner/formats/Cells.h"
#include "tuner/formats/JsonReader.h"
#include "tuner/formats/RecordedRows.h"
#include "tuner/formats/Table.h"

namespace xetune {

/// A number with a decimal comma is to sort as that number. Anything else with
/// a comma is text, such as the pair "16,4", unless it may be in the thousands.
static std::string parameterCell(const TableReader &table,
                                 const std::string &heading,
                                 const std::string &cell) {
  if (cell.empty())
    throw InputError(cat(heading, " is empty; only the time may be"));
  size_t comma = cell.find(',');
  std::string withPoint = replaceAll(cell, ",", ".");
  if (comma == std::string::npos || !parseNumber(withPoint))
    return cell;
  if (table.separator() == ';')
    return withPoint;
  checkNotSplitAtThousands(cell.substr(0, comma), cell.substr(comma + 1));
  return cell;
}

static void readCsvSpace(InputFile &file, RecordedRows &space) {
  const std::string &objective = space.objective().name;
  auto isObjective = [&](const std::string &key) {
    return objective == Objective().name ? namesTime(key)
                                         : key == columnKey(objective);
  };
  TableReader table(file, isObjective);
  const Strings &headings = table.headings();
  std::vector<size_t> parameters, results;
  for (size_t i = 0; i < headings.size(); ++i) {
    const std::string &key = table.keys()[i];
    if (isObjective(key))
      results.push_back(i);
    else if (!isRemarkColumn(key) && !namesTime(key))
      parameters.push_back(i);
  }
  if (results.size() != 1)
    throw table.headerError(cat(
        "exactly one column must hold the ", objective,
        namesTime(objective) ? ", and be named time_ms, time_us or time" : "",
        "; the columns are ", join(headings).substr(0, 1024)));
  if (parameters.empty())
    throw table.headerError(
        cat("there is no parameter beside the ", objective));

  for (size_t i : parameters)
    space.names.push_back(headings[i]);
  size_t result = results.front();
  table.forEachRow([&](const Strings &cells) {
    Strings values;
    for (size_t i : parameters)
      values.push_back(parameterCell(table, headings[i], cells[i]));
    const std::string &cell = cells[result];
    if (!cell.empty() &&
        parseNumber(replaceAll(cell, ",", ".")).value_or(0) <= 0)
      throw InputError(cat(headings[result], " is '", cell.substr(0, 64),
                           "'; write a positive number such as 1234.5, or "
                           "nothing for a config that failed"));
    space.add(table.line(), values,
              cell.empty()
                  ? std::nullopt
                  : std::optional(table.number(headings[result], cell)));
  });
}

static void readJsonSpace(InputFile &file, RecordedRows &space) {
  bool hasResults = false, hasCache = false;
  JsonReader json(file);
  if (json.peek() == '{')
    json.forEachMember(
        [&](const std::string &key) {
          hasResults |= key == "results";
          hasCache |= key == "cache" && json.peek() == '{';
          json.skip();
        },
        /*mayBeOpen=*/true);
  else
    json.skip();
  if (hasResults)
    readT4Space(file, space);
  else if (hasCache)
    readKernelTunerCache(file, space);
  else
    throw file.error(1, "this JSON has neither the 'results' of a T4 file nor "
                        "the 'cache' of a Kernel Tuner cache; a recorded space "
                        "is one of those, or CSV");
}

RecordedSpace readRecordedSpace(InputFile &file,
                                const std::optional<Objective> &objective) {
  RecordedRows rows(objective);
  if (startsLikeJson(file))
    readJsonSpace(file, rows);
  else
    readCsvSpace(file, rows);
  return {.recording = rows.finish(file), .objective = rows.objective()};
}

} // namespace xetune
