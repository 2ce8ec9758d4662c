#include "space/Problem.h"

#include "space/Family.h"
#include "space/Text.h"

namespace xetune {

static std::string describe(const Shapes &shapes) {
  Strings parts;
  for (const Shape &shape : shapes)
    parts.push_back(join(shape, "x"));
  return join(parts, "+");
}

std::string describe(const Problem &problem) {
  Strings parts = {problem.kernel};
  for (const Key &key : findFamily(problem.kernel).keys) {
    if (key.kind == Key::SizeTable)
      for (const auto &[name, size] : problem.keys)
        if (name.starts_with(key.name + "."))
          parts.push_back(cat(name.substr(key.name.size() + 1), "=",
                              std::get<int64_t>(size)));
    // The free keys that a problem cannot do without are those that name it.
    auto found = problem.keys.find(key.name);
    if (found == problem.keys.end() || (key.kind == Key::Free && !key.required))
      continue;
    const Value &value = found->second;
    if (const auto *size = std::get_if<int64_t>(&value))
      parts.push_back(cat(key.name, "=", *size));
    else if (const auto *word = std::get_if<std::string>(&value))
      parts.push_back(key.name == "dtype" ? *word : cat(key.name, "=", *word));
    else if (const auto *words = std::get_if<Strings>(&value))
      parts.push_back(join(*words, "+"));
    else if (const auto *numbers = std::get_if<Shape>(&value))
      parts.push_back(
          cat(key.name, "=",
              join(*numbers, key.kind == Key::AxisList ? "," : "x")));
    else if (const auto *shapes = std::get_if<Shapes>(&value))
      parts.push_back(cat(key.name, "=", describe(*shapes)));
    else
      parts.push_back(key.name);
  }
  return join(parts, " ");
}

std::string describe(const Config &config) {
  Strings parts;
  for (const auto &[knob, value] : config)
    parts.push_back(cat(knob, ": ", value));
  return cat("{", join(parts), "}");
}

} // namespace xetune
