#include "space/Problem.h"

#include "space/Family.h"
#include "space/Text.h"

namespace xetune {

std::string describe(const Problem &problem) {
  Words parts = {problem.kernel};
  for (const Key &key : findFamily(problem.kernel).keys) {
    auto found = problem.keys.find(key.name);
    if (found == problem.keys.end())
      continue;
    const Value &value = found->second;
    if (const auto *size = std::get_if<int64_t>(&value))
      parts.push_back(cat(key.name, "=", *size));
    else if (const auto *word = std::get_if<std::string>(&value))
      parts.push_back(key.name == "dtype" ? *word : cat(key.name, "=", *word));
    else if (const auto *words = std::get_if<Words>(&value))
      parts.push_back(join(*words, "+"));
    else
      parts.push_back(key.name);
  }
  return join(parts, " ");
}

std::string describe(const Config &config) {
  Words parts;
  for (const auto &[knob, value] : config)
    parts.push_back(cat(knob, ": ", value));
  return cat("{", join(parts), "}");
}

} // namespace xetune
