#include "space/Problem.h"

#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Strides.h"
#include "space/Text.h"

namespace xetune {

Extent Problem::extent(const std::string &key, const Extent &absent) const {
  if (!keys.contains(key))
    return absent;
  for (const auto &[name, range] : ranges)
    if (range.key == key)
      return {get<int64_t>(key), range.high, name};
  return get<int64_t>(key);
}

Extents Problem::extents(const std::string &key) const {
  auto shape = get<Shape>(key);
  Extents all(shape.begin(), shape.end());
  for (const auto &[name, range] : ranges)
    if (range.key == key)
      all[*range.index] = {shape[*range.index], range.high, name};
  return all;
}

static std::string describe(const Shapes &shapes) {
  Strings parts;
  for (const Shape &shape : shapes)
    parts.push_back(join(shape, "x"));
  return join(parts, "+");
}

static std::string describe(const Key &key, const Value &value) {
  if (const auto *size = std::get_if<int64_t>(&value))
    return cat(*size);
  if (const auto *real = std::get_if<double>(&value))
    return shortest(*real);
  if (const auto *word = std::get_if<std::string>(&value))
    return *word;
  if (const auto *words = std::get_if<Strings>(&value))
    return join(*words, key.kind == Key::SizeList ? "x" : "+");
  if (const auto *numbers = std::get_if<Shape>(&value))
    return join(*numbers, key.kind == Key::AxisList ? "," : "x");
  return describe(std::get<Shapes>(value));
}

std::string describe(const Problem &problem) {
  Strings parts = {problem.kernel};
  Problem::Keys keys = writtenKeys(problem);
  for (const Key &key : findFamily(problem.kernel).keys) {
    if (key.kind == Key::SizeTable)
      for (const auto &[name, size] : keys)
        if (name.starts_with(key.name + "."))
          parts.push_back(
              cat(name.substr(key.name.size() + 1), "=", describe(key, size)));
    // Of the free keys, only the required ones are part of the label.
    auto found = keys.find(key.name);
    if (found == keys.end() || (key.kind == Key::Free && !key.required))
      continue;
    if (key.kind == Key::Flag)
      parts.push_back(key.name);
    else if (key.name == "dtype" || key.kind == Key::WordList)
      parts.push_back(describe(key, found->second));
    else
      parts.push_back(cat(key.name, "=", describe(key, found->second)));
  }
  for (const auto &[name, strides] : stridesIn(problem))
    parts.push_back(cat(stridesKey(name), "=", join(strides, ",")));
  if (problem.isPinned) {
    parts.emplace_back("at");
    for (const auto &[name, size] : runTimeSizes(problem))
      parts.push_back(cat(name, "=", size));
  }
  return plainLine(join(parts, " "));
}

std::string describe(const Config &config) {
  Strings parts;
  for (const auto &[knob, value] : config)
    parts.push_back(cat(knob, ": ", value));
  return cat("{", join(parts), "}");
}

} // namespace xetune
