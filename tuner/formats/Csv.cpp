// Trials and suggestions as CSV, with a column for each problem key and knob.
#include "db/storage/Hardware.h"
#include "space/Ranges.h"
#include "space/Strides.h"
#include "space/Text.h"
#include "tuner/formats/Cells.h"
#include "tuner/formats/Format.h"
#include "tuner/formats/RecordJson.h"
#include "tuner/formats/Table.h"

#include <set>

namespace xetune {

/// A record's keys that come before its knobs, and after them.
static const Strings kSeriesColumns = {"target",    "device", "device_kind",
                                       "device_id", "cache",  "source",
                                       "compiler"};
static const Strings kResultColumns = {"status", "time_us",      "samples_us",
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
  return cat("\"", replaceAll(std::move(text), "\"", "\"\""), "\"");
}

static std::string cellOf(const Json &value) {
  if (value.is_null())
    return "";
  if (value.is_string())
    return quoted(value.get<std::string>());
  if (value.is_number_integer())
    return std::to_string(value.get<int64_t>());
  if (!value.is_array())
    return value.is_object() ? quoted(dump(value)) : dump(value);
  Strings items;
  for (const Json &item : value)
    items.push_back(item.is_string() ? item.get<std::string>() : dump(item));
  return quoted(join(items, " "));
}

/// Strings and numbers of a list are parted by spaces, which a free key's may
/// hold. So such a key's cell is JSON, but for a plain word.
static Json keyCell(const Key &key, const Json &value) {
  bool isPlain =
      value.is_string() && value.get_ref<const std::string &>().find_first_of(
                               "[{\"\r\n") == std::string::npos;
  return key.kind != Key::Free || isPlain ? value : Json(dump(value));
}

/// Sets apart a user's knob that has the name of another column.
constexpr std::string_view kKnobPrefix = "config.";

static bool isRecordColumn(const std::string &key) {
  return std::ranges::count(kSeriesColumns, key) ||
         std::ranges::count(kResultColumns, key) || key == "label";
}

namespace {

/// The columns that depend on the records.
struct Columns {
  Strings problemKeys;
  std::set<std::string> knobs;
};

} // namespace

/// Visits the records that a row can hold, and counts the others.
static size_t forEachRow(
    const RecordSource &records,
    const std::function<void(const Record &, const Problem &, const Config &)>
        &visit) {
  size_t others = 0;
  records([&](const Record &record) {
    if (const auto *trial = std::get_if<Trial>(&record))
      visit(record, trial->series.problem, trial->config);
    else if (const auto *suggestion = std::get_if<Suggestion>(&record))
      visit(record, suggestion->problem, suggestion->config);
    else
      ++others;
  });
  return others;
}

/// Returns whether that added a column.
static bool addColumns(Columns &columns, const Problem &problem,
                       const Config &config) {
  size_t before = columns.problemKeys.size() + columns.knobs.size();
  for (const Key &key : findFamily(problem.kernel).keys)
    if (!std::ranges::count(columns.problemKeys, key.name) &&
        (key.name != kStridesKey || !stridesIn(problem).empty()))
      columns.problemKeys.push_back(key.name);
  if (problem.isPinned && !std::ranges::count(columns.problemKeys, kPinKey))
    columns.problemKeys.emplace_back(kPinKey);
  for (const auto &[knob, value] : config)
    columns.knobs.insert(knob);
  return columns.problemKeys.size() + columns.knobs.size() != before;
}

static std::string headerOf(const Columns &columns) {
  Strings cells = {"kernel"};
  std::ranges::copy(columns.problemKeys, std::back_inserter(cells));
  std::ranges::copy(kSeriesColumns, std::back_inserter(cells));
  for (const std::string &knob : columns.knobs) {
    bool isTaken =
        std::ranges::count(cells, knob) || isRecordColumn(columnKey(knob));
    cells.push_back(quoted(cat(isTaken ? kKnobPrefix : "", knob)));
  }
  std::ranges::copy(kResultColumns, std::back_inserter(cells));
  return join(cells, ",") + "\n";
}

static std::string rowOf(const Columns &columns, const Record &record) {
  Json fields = toJson(record);
  // A reader would take a plain "measured" to be of the target beside it.
  if (const auto *trial = std::get_if<Trial>(&record))
    fields["source"] = sourceOf(trial->series.device);
  const Json &problem = fields["problem"];
  const Family &family = findFamily(problem["kernel"]);
  std::string row = family.name;
  auto addCell = [&](const Json &object, const std::string &key) {
    row += ',';
    if (auto found = object.find(key); found != object.end())
      row += &object == &problem && key != kPinKey
                 ? cellOf(keyCell(family.key(key), *found))
                 : cellOf(*found);
  };
  for (const std::string &key : columns.problemKeys)
    addCell(problem, key);
  for (const std::string &key : kSeriesColumns)
    addCell(fields, key);
  for (const std::string &knob : columns.knobs)
    addCell(fields["config"], knob);
  for (const std::string &key : kResultColumns)
    addCell(fields, key);
  return row += '\n';
}

static void writeCsv(const RecordSource &records, const TextSink &out) {
  Columns columns;
  forEachRow(records,
             [&](const Record &, const Problem &problem, const Config &config) {
               addColumns(columns, problem, config);
             });
  out.write(headerOf(columns));
  size_t others = forEachRow(records, [&](const Record &record,
                                          const Problem &problem,
                                          const Config &config) {
    if (addColumns(columns, problem, config))
      throw MachineError("a new kind of problem was stored during the export; "
                         "export again");
    out.write(rowOf(columns, record));
  });
  if (others > 0)
    out.warn(cat("left out ", others,
                 " comparisons, tables, names and history records; jsonl holds "
                 "everything"));
}

/// Takes "1.5 2.5" and "[1.5, 2.5]". A comma with no space after it is a
/// decimal mark, unless brackets or the table's own delimiter rule that out.
static Json samplesCell(TableReader &table, const std::string &heading,
                        const std::string &cell) {
  bool commasDelimit = table.separator() == ',' && cell.starts_with('[');
  std::string text = replaceAll(cell, commasDelimit ? "," : ", ", " ");
  if (table.separator() == ',' && text.find(',') != std::string::npos)
    throw InputError(cat(heading, " is '", cell.substr(0, 64),
                         "', where a comma could part two samples or be "
                         "inside of one; write them as 1.5 2.5"));
  Json samples = Json::array();
  std::string previous;
  for (const std::string &sample : split(text, " ;[]")) {
    checkNotSplitAtThousands(std::exchange(previous, sample), sample);
    samples.push_back(table.number(heading, sample));
  }
  return samples;
}

static Json recordCell(TableReader &table, const std::string &key,
                       const std::string &cell) {
  if (key == "time_us")
    return table.number(key, cell);
  if (key == "samples_us")
    return samplesCell(table, key, cell);
  if (key == "binary" || key == "tools")
    return parseJsonCell(cell);
  return cell;
}

/// The knob that a column holds, or null if it is one to pass over.
static const std::string *findKnob(const CheckedProblem &checked,
                                   std::string heading,
                                   const std::string &key) {
  if (lowercase(heading).starts_with(kKnobPrefix))
    heading.erase(0, kKnobPrefix.size());
  const Strings &knobs = checked.knobs;
  auto found = std::ranges::find(knobs, heading);
  if (found == knobs.end())
    found = std::ranges::find(knobs, key, columnKey);
  if (found != knobs.end())
    return &*found;
  if (isRemarkColumn(key) || isNameColumn(key) || key == "weight")
    return nullptr;
  Strings known = knobs;
  for (const Key &own : findFamily(checked.problem.kernel).keys)
    known.push_back(own.name);
  std::ranges::copy(kSeriesColumns, std::back_inserter(known));
  std::ranges::copy(kResultColumns, std::back_inserter(known));
  throw InputError(
      unknownName(cat(checked.problem.kernel, " column"), heading, known));
}

static Json recordOf(TableReader &table, Strings cells, RecordParser &parser,
                     Json problem) {
  const Strings &keys = table.keys();
  for (std::string &cell : cells)
    if (cell.starts_with('\''))
      cell.erase(0, 1);
  auto take = [&](const std::string &key) {
    size_t column = std::ranges::find(keys, key) - keys.begin();
    return column < keys.size() ? std::exchange(cells[column], "") : "";
  };
  if (std::string kernel = take("kernel"); !kernel.empty())
    problem["kernel"] = kernel;
  for (const Key &key : findFamily(problem["kernel"]).keys)
    if (std::string cell = take(key.name); !cell.empty())
      problem[key.name] = problemCell(key, cell);

  if (std::string cell = take(kPinKey); !cell.empty())
    problem[kPinKey] = parseJsonCell(cell);

  const CheckedProblem &checked = parser.check(problem);
  Json record, config = Json::object();
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].empty())
      continue;
    if (isRecordColumn(keys[i]))
      record[keys[i]] = recordCell(table, keys[i], cells[i]);
    else if (const std::string *knob =
                 findKnob(checked, table.headings()[i], keys[i]))
      config[*knob] = wholeNumberCell(*knob, cells[i]);
  }
  record["problem"] = std::move(problem);
  record["config"] = std::move(config);
  return record;
}

static void readCsv(InputFile &file, const RecordSink &sink) {
  RecordParser parser(sink.defaults);
  bool hasProblem = sink.defaults.contains("problem");
  Json problem =
      hasProblem ? sink.defaults["problem"] : Json{{"kernel", kDefaultKernel}};
  Strings knobKeys;
  if (hasProblem)
    std::ranges::transform(parser.check(problem).knobs,
                           std::back_inserter(knobKeys), columnKey);
  auto isKnown = [&](const std::string &key) {
    return isProblemKey(key) || isRecordColumn(key) ||
           std::ranges::count(knobKeys, key) || key.starts_with(kKnobPrefix);
  };
  TableReader table(file, isKnown);
  if (std::ranges::none_of(table.keys(), isKnown))
    throw table.headerError(
        cat("no column is a key of a problem or of a result; if this is a "
            "table of knobs alone, give --problem. Otherwise, ",
            supportedFormats()));
  table.forEachRow([&](const Strings &cells) {
    sink.add(parser.parse(recordOf(table, cells, parser, problem)));
  });
}

Format csvFormat() {
  return {.name = "csv", .write = writeCsv, .read = readCsv};
}

} // namespace xetune
