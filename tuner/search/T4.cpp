#include "tuner/search/T4.h"

#include "measure/Statistics.h"
#include "space/Error.h"
#include "space/Text.h"

#include <nlohmann/json.hpp>

namespace xetune {

using Json = nlohmann::json;

/// The measurement named "time", or else the median of the run times.
static std::optional<double> timeOf(const Json &result,
                                    const std::string &where) {
  if (result.value("invalidity", "correct") != "correct")
    return std::nullopt;
  for (const Json &measurement : result.value("measurements", Json::array())) {
    if (lowercase(measurement.value("name", "")) != "time")
      continue;
    // Kernel Tuner writes the kind of a failure in place of the time.
    const Json &value = measurement.at("value");
    return value.is_number() ? std::optional(value.get<double>())
                             : std::nullopt;
  }
  auto runs =
      result.value("/times/runtimes"_json_pointer, std::vector<double>());
  if (runs.empty())
    throw InputError(cat(where, ": a valid result needs a measurement named "
                                "'time', or times.runtimes"));
  return median(std::move(runs));
}

/// The first result sets `names`, and the others must agree.
static RecordedRow rowOf(const Json &result, const std::string &where,
                         Words &names) {
  auto configuration = result.find("configuration");
  if (configuration == result.end() || !configuration->is_object() ||
      configuration->empty())
    throw InputError(cat(where, ": 'configuration' must be an object that "
                                "holds the parameters"));
  RecordedRow row{where, {}, timeOf(result, where)};
  if (row.time && *row.time <= 0)
    throw InputError(cat(where, ": the time must be positive; mark a failure "
                                "with 'invalidity'"));
  Words own;
  for (const auto &item : configuration->items()) {
    own.push_back(item.key());
    const Json &value = item.value();
    row.values.push_back(value.is_string() ? value.get<std::string>()
                                           : value.dump());
  }
  if (names.empty())
    names = own;
  if (own != names)
    throw InputError(cat(where, ": the parameters are ", join(own),
                         ", but earlier results have ", join(names)));
  return row;
}

/// Drops the library's own code for the error.
static std::string reasonOf(const Json::exception &error) {
  std::string text = error.what();
  return text.substr(text.find(' ') + 1);
}

std::vector<RecordedRow> t4Rows(std::string_view text,
                                const std::string &path) {
  std::vector<RecordedRow> rows;
  Words names;
  size_t count = 0;
  bool inResults = false;
  // Each result is dropped once read: a full space takes gigabytes as a tree.
  auto visit = [&](int depth, Json::parse_event_t event, const Json &value) {
    if (depth == 1 && event == Json::parse_event_t::key)
      inResults = value == "results";
    if (!inResults || depth != 2 || event != Json::parse_event_t::object_end)
      return true;
    std::string where = cat(path, ": results[", count++, "]");
    try {
      if (value.value("invalidity", "") != "constraints")
        rows.push_back(rowOf(value, where, names));
    } catch (const Json::exception &error) {
      throw InputError(cat(where, ": not a T4 result: ", reasonOf(error)));
    }
    return false;
  };
  try {
    Json rest = Json::parse(text, visit);
    if (count == 0 || !rest.at("results").empty())
      throw InputError(cat(path, ": not a T4 results file; it needs "
                                 "'results', a list of objects"));
  } catch (const Json::exception &error) {
    throw InputError(cat(path, ": ", reasonOf(error)));
  }
  return rows;
}

} // namespace xetune
