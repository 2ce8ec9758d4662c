#include "tuner/formats/RecordedRows.h"

#include "space/Text.h"
#include "tuner/formats/Cells.h"
#include "tuner/formats/Table.h"

namespace xetune {

bool namesTime(const std::string &name) {
  constexpr std::string_view kTime = "time";
  std::string key = replaceAll(columnKey(name), "_", "");
  return key == kTime ||
         (key.starts_with(kTime) && microsecondsPer(key.substr(kTime.size())));
}

std::string parameterText(const Json &value) {
  return value.is_string() ? value.get<std::string>() : dump(value);
}

/// No format says which way is better, so this knows the objectives that Kernel
/// Tuner does, and our own estimates.
static std::optional<Objective> knownObjective(const std::string &name) {
  static const Strings rates = {"gflop/s",  "tflop/s",  "gb/s",    "tb/s",
                                "gflops/w", "tflops/w", "gflop/j", "tflop/j"};
  std::string word = lowercase(name);
  if (namesTime(word) || word == "estimated_time" || word == "energy")
    return Objective{.name = name};
  if (std::ranges::count(rates, word))
    return Objective{.name = name, .maximize = true};
  return std::nullopt;
}

void RecordedRows::declareObjectives(const Strings &names) {
  if (isChosen || names.empty() || names == Strings{current.name})
    return;
  if (names.size() > 1)
    throw InputError(cat("there are several objectives (", join(names),
                         "); choose one with --minimize or --maximize"));
  const std::string &name = names.front();
  if (hasValue && lowercase(name) != lowercase(current.name))
    throw InputError(cat("the objective is '", name,
                         "', but earlier results have '", current.name, "'"));
  std::optional<Objective> known = knownObjective(name);
  if (!known)
    throw InputError(cat("the objective is '", name,
                         "', and the file does not say whether more is better; "
                         "give --maximize or --minimize with its name"));
  current = *known;
}

void RecordedRows::add(size_t line, const Strings &parameters,
                       std::optional<double> value) {
  if (value && !std::isnormal(std::max(*value, 0.0)))
    throw InputError(cat("the ", current.name,
                         " must be positive, since configs are compared by "
                         "their ratio; mark a config that failed as such"));
  if (rows.empty())
    columns.resize(parameters.size());
  if (parameters.size() != columns.size())
    throw InputError(cat("this config has ", parameters.size(),
                         " parameters, but the first has ", columns.size()));
  hasValue |= value.has_value();
  Row row{.line = line, .cost = value && current.maximize ? 1 / *value : value};
  for (size_t i = 0; i < parameters.size(); ++i) {
    std::optional<double> number = parseNumber(parameters[i]);
    Level level = number ? Level(*number) : Level(parameters[i]);
    row.levels.push_back(
        columns[i].try_emplace(level, columns[i].size()).first->second);
  }
  rows.push_back(std::move(row));
}

bool RecordedRows::areIntegers(const Levels &levels) {
  return std::ranges::all_of(levels, [](const auto &entry) {
    const double *number = std::get_if<double>(&entry.first);
    return number && *number == std::trunc(*number) &&
           std::abs(*number) <= INT32_MAX;
  });
}

/// The value that a knob has for each level, in the order of their appearance.
std::vector<int32_t> RecordedRows::knobValues(const Levels &levels) {
  bool allIntegers = areIntegers(levels);
  std::vector<int32_t> values(levels.size());
  int32_t next = 1;
  for (const auto &[level, index] : levels)
    values[index] = allIntegers ? int32_t(std::get<double>(level)) : next++;
  return values;
}

Recording RecordedRows::finish(const InputFile &file) const {
  if (!hasValue)
    throw InputError(cat(file.path, ": no config has a ", current.name,
                         ", so there is no optimum to find"));
  std::vector<Point> points(rows.size());
  size_t knobs = 0;
  Strings varying, numbered;
  Config constants;

  for (size_t column = 0; column < columns.size(); ++column) {
    std::string name = names.empty() ? cat(column + 1) : names.at(column);
    std::vector<int32_t> values = knobValues(columns[column]);
    if (!areIntegers(columns[column]))
      numbered.push_back(name);
    if (values.size() == 1) {
      constants[name] = values.front();
      continue;
    }
    if (knobs == Point().size())
      throw InputError(cat(file.path, ": more than ", knobs,
                           " parameters vary; remove those that are results"));
    for (size_t i = 0; i < rows.size(); ++i)
      points[i][knobs] = values[rows[i].levels[column]];
    varying.push_back(name);
    ++knobs;
  }

  Recording recording{.space = Space(knobs, knobs),
                      .optimum = INFINITY,
                      .parameters = varying,
                      .constants = constants,
                      .numbered = numbered};
  for (size_t i = 0; i < rows.size(); ++i) {
    auto [known, isNew] = recording.times.try_emplace(points[i], rows[i].cost);
    if (known->second != rows[i].cost)
      throw file.error(
          rows[i].line,
          cat("the same config has another ", current.name, " in line ",
              rows[std::ranges::find(points, points[i]) - points.begin()].line,
              "; keep one, or add the parameter that tells them apart"));
    recording.optimum =
        std::min(recording.optimum, rows[i].cost.value_or(INFINITY));
  }
  // Sorted, so that the order of a file's rows changes no search.
  std::ranges::sort(points);
  points.erase(std::ranges::unique(points).begin(), points.end());
  for (const Point &point : points)
    recording.space.addBlock({point});
  return recording;
}

} // namespace xetune
