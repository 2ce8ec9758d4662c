#include "space/Family.h"

#include "space/Error.h"
#include "space/PerAxis.h"
#include "space/Ranges.h"
#include "space/Strides.h"
#include "space/Text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace xetune {

template <typename Item>
static const Item &findByName(const std::vector<Item> &items,
                              const std::string &name, std::string_view what,
                              const std::string &blamedKey) {
  auto found = std::ranges::find(items, name, &Item::name);
  if (found != items.end())
    return *found;
  Strings names;
  for (const Item &item : items)
    names.push_back(item.name);
  throw InputError(unknownName(what, name, names), blamedKey);
}

const Family &findFamily(const std::string &name) {
  return findByName(allFamilies(), lowercase(name), "kernel", "kernel");
}

Problem knownGoodProblem() {
  const Family &family =
      *std::ranges::find_if(allFamilies(), [](const Family &each) {
        return !each.knownGoodKeys.empty();
      });
  return canonical({.kernel = family.name, .keys = family.knownGoodKeys});
}

const Key &Family::key(const std::string &keyName) const {
  return findByName(keys, keyName.substr(0, keyName.find('.')), "problem key",
                    keyName);
}

template <typename T>
static const T &expect(const Key &key, const Value &value, const char *what) {
  if (const T *held = std::get_if<T>(&value))
    return *held;
  throw InputError(cat("'", key.name, "' must be ", what), key.name);
}

static std::string choose(const Key &key, const std::string &word) {
  std::string chosen = lowercase(word);
  if (key.kind == Key::Type) {
    try {
      chosen = toString(parseElementType(word));
    } catch (const InputError &error) {
      throw InputError(error.what(), key.name);
    }
    if (!std::ranges::count(key.choices, chosen))
      throw InputError(cat("'", key.name, "' cannot be ", chosen,
                           "; use one of: ", join(key.choices)),
                       key.name);
  }
  if (!std::ranges::count(key.choices, chosen))
    throw InputError(unknownName(key.name, word, key.choices), key.name);
  return chosen;
}

static int64_t checkNumber(const Key &key, int64_t number) {
  bool isAxis = key.kind == Key::Axis || key.kind == Key::AxisList;
  int64_t min = isAxis ? -int64_t{kMaxRank} : int64_t{key.kind != Key::Count};
  int64_t max = isAxis ? int64_t{kMaxRank} - 1 : kMaxSize;
  if (number < min || number > max)
    throw InputError(cat("'", key.name, "' must be from ", min, " to ", max,
                         ", not ", number),
                     key.name);
  return number;
}

static Shape checkNumbers(const Key &key, const Shape &numbers) {
  if (numbers.size() > kMaxRank)
    throw InputError(
        cat("'", key.name, "' has more than ", kMaxRank, " dimensions"),
        key.name);
  if (numbers.empty() && key.kind != Key::AxisList)
    throw InputError(cat("'", key.name, "' needs at least one size"), key.name);
  for (int64_t number : numbers)
    checkNumber(key, number);
  return numbers;
}

/// JSON does not say what an empty list would hold.
template <typename List>
static List expectList(const Key &key, const Value &value, const char *what) {
  return value == Value(Strings()) ? List() : expect<List>(key, value, what);
}

/// The library's interface has no type for a real, so it may come as text.
static double checkReal(const Key &key, const Value &value) {
  double real = -1;
  if (const auto *text = std::get_if<std::string>(&value)) {
    const char *last = text->data() + text->size();
    if (std::from_chars(text->data(), last, real).ptr != last)
      real = -1;
  } else if (const auto *whole = std::get_if<int64_t>(&value)) {
    real = double(*whole);
  } else {
    real = expect<double>(key, value, "a number");
  }
  if (!(real == 0 || (real >= 1e-30 && real <= 1e30)))
    throw InputError(
        cat("'", key.name, "' must be 0, or a number from 1e-30 to 1e30"),
        key.name);
  return std::abs(real);
}

/// Equal values are spelt as one.
static Value checkAxes(const Key &key, const Shape &values) {
  if (values.size() != key.choices.size())
    throw InputError(cat("'", key.name,
                         "' must be one number, or one each for the ",
                         join(key.choices, " and the ")),
                     key.name);
  if (std::ranges::count(checkNumbers(key, values), values[0]) ==
      std::ssize(values))
    return values[0];
  return values;
}

static Value canonical(const Key &key, const Value &value) {
  if (const auto *values = std::get_if<Shape>(&value); values && isPerAxis(key))
    return checkAxes(key, *values);
  switch (key.kind) {
  case Key::Real:
    return checkReal(key, value);
  case Key::Flag:
    return expect<bool>(key, value, "true or false");
  case Key::Type:
  case Key::Word:
    return key.choices.empty()
               ? expect<std::string>(key, value, "a name")
               : choose(key, expect<std::string>(key, value, "a name"));
  case Key::WordList: {
    Strings words = expect<Strings>(key, value, "a list of names");
    for (std::string &word : words)
      word = choose(key, word);
    return words;
  }
  case Key::AxisList:
  case Key::SizeList:
    return checkNumbers(
        key, expectList<Shape>(key, value, "a list of whole numbers"));
  case Key::ShapeList: {
    Shapes shapes = expectList<Shapes>(key, value, "a list of shapes");
    for (const Shape &shape : shapes)
      checkNumbers(key, shape);
    return shapes;
  }
  case Key::Free:
    return value;
  case Key::Size:
  case Key::Count:
  case Key::SizeTable:
  case Key::Axis:
    break;
  }
  return checkNumber(key, expect<int64_t>(key, value, "a whole number"));
}

static void checkRanges(const Family &family, const Problem &problem) {
  Strings allowed;
  for (const Key &key : family.keys)
    if (key.rangeRank > 0)
      allowed.push_back(cat("'", key.name, "'"));
  for (const auto &[name, range] : problem.ranges)
    if (family.key(range.key).rangeRank == 0)
      throw InputError(
          cat("'", range.key, "' cannot be a range; in a ", family.name, ", ",
              allowed.empty() ? "no size" : join(allowed, " and "), " can"),
          range.key);
}

Problem canonical(const Problem &written) {
  const Family &family = findFamily(written.kernel);
  Problem problem = readRanges(written);
  checkRanges(family, problem);
  auto isRanged = [&](const std::string &key) {
    return std::ranges::any_of(problem.ranges, [&](const auto &entry) {
      return entry.second.key == key;
    });
  };
  Problem result{.kernel = family.name, .ranges = problem.ranges};
  for (const auto &[name, typed] : problem.keys) {
    const Key &key = family.key(name);
    bool nests = key.kind == Key::SizeTable;
    if (key.kind != Key::Free && nests != (name != key.name))
      throw InputError(
          cat("'", key.name, nests ? "' must" : "' cannot", " be a map"),
          key.name);
    if (Value value = canonical(key, typed);
        value != key.implied || isRanged(name))
      result.keys.emplace_hint(result.keys.end(), name, std::move(value));
  }
  for (const Key &key : family.keys)
    if (key.required && !result.keys.contains(key.name))
      throw InputError(cat("a ", family.name, " needs '", key.name, "'"));
  for (const Key &key : family.keys)
    if (!key.sameAs.empty() && !isRanged(key.name) && !isRanged(key.sameAs) &&
        result.get<int64_t>(key.name) == result.get<int64_t>(key.sameAs, 1))
      result.keys.erase(key.name);
  result = unpinned(std::move(result));
  completeWithStrides(family, result);
  return problem.isPinned ? pinned(result, runTimeSizes(problem)) : result;
}

std::unique_ptr<Kernel> bindKernel(const Problem &problem,
                                   const Target &target) {
  return findFamily(problem.kernel).bind(problem, target);
}

void checkSize(const Tensor &tensor) {
  auto bytes = double(byteSize(tensor.type));
  for (int64_t extent : tensor.stored().shape)
    bytes *= double(extent);
  if (bytes > double(kMaxTensorBytes))
    throw InputError(cat("tensor ", tensor.name, " of ",
                         join(tensor.shape, "x"),
                         " elements is past the limit of ",
                         kMaxTensorBytes >> 30, " GiB; use smaller sizes"));
}

} // namespace xetune
