// Kernel Tuner's cache file. Under "cache", each config has an object with its
// parameters and its measurements, whose key is the parameters' values.
#include "space/Text.h"
#include "tuner/formats/Cells.h"
#include "tuner/formats/JsonReader.h"
#include "tuner/formats/RecordedRows.h"

namespace xetune {

/// Kernel Tuner appends to the file, and closes the two outer objects only when
/// a run ends in order.
constexpr bool kMayBeOpen = true;

static bool holdsWord(const Json &entry, const char *word) {
  return std::any_of(entry.begin(), entry.end(),
                     [&](const Json &value) { return value == word; });
}

static std::optional<double> objectiveValue(const Json &entry,
                                            const std::string &objective) {
  // The name of a failure stands in place of the time, or of the objective.
  if (holdsWord(entry, "CompilationFailedConfig") ||
      holdsWord(entry, "RuntimeFailedConfig"))
    return std::nullopt;
  auto value = entry.find(objective);
  if (value == entry.end() || !value->is_number())
    throw InputError(cat("a config needs a number for '", objective,
                         "', or the name of its failure"));
  return value->get<double>();
}

static Strings parameterValues(const std::string &key, const Json &entry,
                               const Strings &names) {
  if (names.empty())
    return split(key, ",");
  Strings values;
  for (const std::string &name : names) {
    if (!entry.contains(name))
      throw InputError(cat("this config lacks the parameter '", name, "'"));
    values.push_back(parameterText(entry[name]));
  }
  return values;
}

void readKernelTunerCache(InputFile &file, RecordedRows &space) {
  // This is a pass of its own, since sorted keys put the names after the cache.
  Strings &names = space.names;
  JsonReader header(file);
  header.forEachMember(
      [&](const std::string &key) {
        if (key == "tune_params_keys")
          header.take([&](const Json &keys) { names = keys.get<Strings>(); });
        else if (key == "objective")
          header.take([&](const Json &name) {
            space.declareObjectives(name.is_array()
                                        ? name.get<Strings>()
                                        : Strings{name.get<std::string>()});
          });
        else
          header.skip();
      },
      kMayBeOpen);
  // As in a T4 file, so that the two forms of one space give the same searches.
  std::ranges::sort(names);

  JsonReader json(file);
  auto readConfig = [&](const std::string &key) {
    json.take([&](const Json &entry) {
      if (!entry.is_object())
        throw InputError("each config in the cache must be an object");
      // Such a config broke the space's restrictions, and was never run.
      if (!holdsWord(entry, "InvalidConfig"))
        space.add(file.line(), parameterValues(key, entry, names),
                  objectiveValue(entry, space.objective().name));
    });
  };
  json.forEachMember(
      [&](const std::string &key) {
        if (key == "cache")
          json.forEachMember(readConfig, kMayBeOpen);
        else
          json.skip();
      },
      kMayBeOpen);
  json.expectEnd();
}

} // namespace xetune
