#include "space/Ranges.h"

#include "space/Error.h"
#include "space/Family.h"
#include "space/Text.h"

#include <charconv>
#include <cmath>

namespace xetune {

static std::optional<int64_t> parseSize(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  int64_t size = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  if (error != std::errc() || end != text.end())
    return std::nullopt;
  return size;
}

std::optional<std::pair<int64_t, int64_t>> parseRange(std::string_view text,
                                                      const std::string &key) {
  size_t dots = text.find("..");
  if (dots == text.npos)
    return std::nullopt;
  std::optional<int64_t> low = parseSize(text.substr(0, dots));
  std::optional<int64_t> high = parseSize(text.substr(dots + 2));
  auto refusal = [&](const auto &...why) {
    return InputError(
        cat("'", key, "' is ", text.substr(0, 64), ", but ", why...), key);
  };
  if (!low || !high)
    throw refusal("a range is two whole numbers, as in 1..8192");
  if (*low < 1 || *high > kMaxRangeEnd)
    throw refusal("a range lies within 1..", kMaxRangeEnd);
  if (*low > *high)
    throw refusal("a range starts with its smaller end");
  return std::pair(*low, *high);
}

std::pair<int64_t, int64_t> parseSizeOrRange(const std::string &text,
                                             const std::string &key) {
  bool isRange = text.find("..") != text.npos;
  return parseRange(isRange ? text : cat(text, "..", text), key).value();
}

std::string toString(const Range &range) {
  return cat(range.low, "..", range.high);
}

static const Key *sizeKey(const Problem &problem, const std::string &name) {
  for (const Family &family : allFamilies())
    if (family.name == lowercase(problem.kernel))
      for (const Key &key : family.keys)
        if (key.name == name.substr(0, name.find('.')) &&
            (key.kind == Key::Size || key.kind == Key::SizeList ||
             key.kind == Key::SizeTable))
          return &key;
  return nullptr;
}

/// Returns the size, or the top of the range.
static int64_t readSize(Problem &problem, const std::string &key,
                        std::optional<size_t> index, const std::string &text) {
  auto ends = parseRange(text, key);
  if (!ends) {
    if (std::optional<int64_t> size = parseSize(text))
      return *size;
    throw InputError(cat("'", key, "' must hold whole numbers or ranges"), key);
  }
  auto [low, high] = *ends;
  std::string name = index ? cat(key, *index) : key.substr(key.find('.') + 1);
  if (low < high)
    problem.ranges[name] = {
        .key = key, .index = index, .low = low, .high = high};
  return high;
}

Problem readRanges(Problem written) {
  auto hasDots = [](const std::string &text) {
    return text.find("..") != text.npos;
  };
  const std::string pinPrefix = cat(kPinKey, ".");
  Config pin;
  for (auto &[key, value] : written.keys) {
    const auto *text = std::get_if<std::string>(&value);
    const auto *texts = std::get_if<Strings>(&value);
    if (key.starts_with(pinPrefix)) {
      if (!std::holds_alternative<int64_t>(value))
        throw InputError(cat("'", key, "' must be a whole number"), kPinKey);
      pin[key.substr(pinPrefix.size())] = std::get<int64_t>(value);
    } else if (text && hasDots(*text) && sizeKey(written, key)) {
      value = readSize(written, key, std::nullopt, *text);
    } else if (texts && std::ranges::any_of(*texts, hasDots) &&
               sizeKey(written, key)) {
      Shape shape;
      for (const std::string &item : *texts)
        shape.push_back(readSize(written, key, shape.size(), item));
      value = shape;
    }
  }
  if (pin.empty())
    return written;
  std::erase_if(written.keys, [&](const auto &entry) {
    return entry.first.starts_with(pinPrefix);
  });
  return pinned(std::move(written), pin);
}

Problem::Keys writtenKeys(const Problem &problem) {
  Problem::Keys keys = problem.keys;
  for (const auto &[name, range] : problem.ranges) {
    Value &value = keys[range.key];
    if (const auto *shape = std::get_if<Shape>(&value)) {
      Strings texts;
      for (int64_t size : *shape)
        texts.push_back(cat(size));
      value = texts;
    }
    if (range.index)
      std::get<Strings>(value)[*range.index] = toString(range);
    else
      value = toString(range);
  }
  if (problem.isPinned)
    for (const auto &[name, size] : runTimeSizes(problem))
      keys[cat(kPinKey, ".", name)] = size;
  return keys;
}

static int64_t &placeOf(Problem &problem, const Range &range) {
  Value &value = problem.keys.at(range.key);
  return range.index ? std::get<Shape>(value)[*range.index]
                     : std::get<int64_t>(value);
}

Config runTimeSizes(const Problem &problem) {
  Config sizes;
  for (const auto &[name, range] : problem.ranges)
    sizes[name] = range.index ? problem.get<Shape>(range.key)[*range.index]
                              : problem.get<int64_t>(range.key);
  return sizes;
}

const std::string &dispatchSize(const Problem &problem) {
  const Family &family = findFamily(problem.kernel);
  return std::ranges::max_element(problem.ranges, {},
                                  [&](const auto &entry) {
                                    const Range &range = entry.second;
                                    return std::pair(
                                        family.key(range.key).rangeRank,
                                        double(range.high) / double(range.low));
                                  })
      ->first;
}

Range dispatchRange(const Problem &problem) {
  if (problem.ranges.empty())
    return {.low = 1, .high = 1};
  Range range = problem.ranges.at(dispatchSize(problem));
  if (problem.isPinned)
    range.low = range.high = runTimeSizes(problem).at(dispatchSize(problem));
  return range;
}

Problem pinned(Problem problem, const Config &sizes) {
  Strings names;
  for (const auto &[name, range] : problem.ranges) {
    names.push_back(name);
    int64_t &size = placeOf(problem, range);
    size = sizes.contains(name)
               ? sizes.at(name)
               : std::llround(std::sqrt(double(range.low * range.high)));
    if (size < range.low || size > range.high)
      throw InputError(
          cat(name, " = ", size, " is outside its range, ", toString(range)),
          kPinKey);
  }
  for (const auto &[name, size] : sizes)
    if (!problem.ranges.contains(name))
      throw InputError(names.empty() ? cat("'", kPinKey,
                                           "' picks a size of a range, and "
                                           "the problem has no range")
                                     : unknownName("range", name, names),
                       kPinKey);
  problem.isPinned = !problem.ranges.empty();
  return problem;
}

Problem pinnedAt(const Problem &problem, int64_t size) {
  return problem.ranges.empty()
             ? problem
             : pinned(problem, {{dispatchSize(problem), size}});
}

Problem unpinned(Problem problem) {
  for (const auto &[name, range] : problem.ranges)
    placeOf(problem, range) = range.high;
  problem.isPinned = false;
  return problem;
}

Problem withFixedSizes(Problem problem) {
  problem.ranges.clear();
  problem.isPinned = false;
  return canonical(problem);
}

std::optional<Problem> pinnedLike(const Problem &range, const Problem &fixed) {
  if (range.kernel != fixed.kernel)
    return std::nullopt;
  Config sizes;
  for (const auto &[name, each] : range.ranges) {
    if (each.index) {
      auto shape = fixed.get<Shape>(each.key);
      sizes[name] = *each.index < shape.size() ? shape[*each.index] : 0;
    } else {
      const Key &key = findFamily(fixed.kernel).key(each.key);
      sizes[name] = fixed.get(each.key, fixed.get<int64_t>(key.sameAs, 1));
    }
  }
  try {
    if (Problem at = pinned(range, sizes); withFixedSizes(at) == fixed)
      return at;
    return std::nullopt;
  } catch (const InputError &) {
    return std::nullopt; // A size is outside its range.
  }
}

const DispatchEntry &entryFor(const DispatchTable &table, int64_t size) {
  return *std::ranges::lower_bound(table, size, {}, &DispatchEntry::to);
}

DispatchTable tableOf(const Problem &problem, Config config) {
  Range range = dispatchRange(problem);
  DispatchTable table;
  table.push_back(
      {.from = range.low, .to = range.high, .config = std::move(config)});
  return table;
}

std::vector<Config> configsOf(const DispatchTable &table) {
  std::vector<Config> configs;
  for (const DispatchEntry &entry : table)
    if (!std::ranges::count(configs, entry.config))
      configs.push_back(entry.config);
  return configs;
}

} // namespace xetune
