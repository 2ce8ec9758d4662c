#include "tuner/formats/Cells.h"

#include "space/PerAxis.h"
#include "space/Ranges.h"
#include "space/Text.h"

#include <charconv>

namespace xetune {

std::string_view trim(std::string_view text) {
  static constexpr std::array<std::string_view, 3> kBlanks = {" ", "\t",
                                                              "\xC2\xA0"};
  for (size_t before = 0; std::exchange(before, text.size()) != text.size();)
    for (std::string_view blank : kBlanks) {
      if (text.starts_with(blank))
        text.remove_prefix(blank.size());
      if (text.ends_with(blank))
        text.remove_suffix(blank.size());
    }
  return text;
}

Strings split(std::string_view text, std::string_view delimiters) {
  Strings parts;
  while (!text.empty()) {
    size_t end = std::min(text.find_first_of(delimiters), text.size());
    if (end > 0)
      parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string replaceAll(std::string text, std::string_view from,
                       std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != text.npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::optional<double> parseNumber(std::string_view text) {
  if (text.starts_with('+'))
    text.remove_prefix(1);
  double value = 0;
  const char *last = std::to_address(text.end());
  auto [end, error] =
      std::from_chars(std::to_address(text.begin()), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value))
    return std::nullopt;
  return value;
}

/// A spreadsheet saves 1048576 as 1.05E+06, and printf's %g as 1.04858e+06.
/// 1.024E+03 has all of its digits, and 1e6 is what a person types.
static bool mayBeRounded(std::string_view number, double value) {
  size_t exponent = number.find_first_of("eE");
  if (exponent == number.npos)
    return false;
  auto digits = std::ranges::count_if(number.substr(0, exponent), [](char c) {
    return std::isdigit(uint8_t(c));
  });
  bool isTyped = number[exponent] == 'e' && number.find('.') == number.npos;
  return !isTyped && std::abs(value) >= std::pow(10, digits);
}

static InputError mustBe(const std::string &heading, const char *wanted,
                         const std::string &cell) {
  return InputError(cat("'", heading, "' must be ", wanted, ", not '",
                        cell.substr(0, 64), "'"));
}

int64_t wholeNumberCell(const std::string &heading, const std::string &cell) {
  if (mayGroupThousands(cell))
    throw mustBe(heading, "a whole number without separators", cell);
  std::string number = replaceAll(cell, ",", ".");
  std::optional<double> value = parseNumber(number);
  // A program may well write 64 as 64.0.
  if (!value || *value != std::floor(*value))
    throw mustBe(heading, "a whole number in plain digits", cell);
  if (mayBeRounded(number, *value))
    throw InputError(cat("'", heading, "' is ", cell,
                         ", which may have been rounded; format the column as "
                         "plain numbers"));
  if (std::abs(*value) > 0x1p53)
    throw mustBe(heading, "a smaller number", cell);
  return int64_t(*value);
}

static bool flagCell(const std::string &heading, const std::string &cell) {
  static const Strings yes = {"true", "yes", "y", "on"};
  static const Strings no = {"false", "no", "n", "off"};
  std::string word = lowercase(cell);
  if (std::ranges::count(yes, word) || parseNumber(cell) == 1)
    return true;
  if (std::ranges::count(no, word) || parseNumber(cell) == 0)
    return false;
  throw mustBe(heading, "true or false", cell);
}

static bool hasBrackets(std::string_view cell) {
  return cell.find_first_of("[(") != cell.npos;
}

/// Takes 4x128, 4 128, and lists as Python prints them.
static Json numberList(const std::string &heading, const std::string &cell) {
  // A spreadsheet writes [4, 1024] as "4,1024", and 4096 as "4,096".
  if (!hasBrackets(cell) && cell.find(',') != cell.npos &&
      cell.find(", ") == cell.npos)
    throw InputError(cat("'", cell.substr(0, 64),
                         "' could be one number or several; write lists as "
                         "4x128 or [4, 128]"));
  // Where an x parts the numbers, a space can only be inside of one.
  bool hasTimesSign = cell.find_first_of("xX*") != cell.npos;
  Json numbers = Json::array();
  std::string previous;
  for (const std::string &part :
       split(cell, hasTimesSign ? "xX*[]()" : "[]() ,;'")) {
    std::string item(trim(part));
    if (item.empty() || item == ",")
      continue;
    if (item.find("..") != item.npos) {
      numbers.push_back(replaceAll(item, "\"", ""));
      previous.clear();
      continue;
    }
    if (!hasTimesSign)
      checkNotSplitAtThousands(std::exchange(previous, item), item);
    numbers.push_back(wholeNumberCell(heading, item));
  }
  return numbers;
}

static Json shapeList(const std::string &heading, const std::string &cell) {
  Json shapes = Json::array();
  std::string previous;
  for (const std::string &shape :
       split(cell, hasBrackets(cell) ? "])" : " ,;+")) {
    checkNotSplitAtThousands(std::exchange(previous, shape), shape);
    if (Json sizes = numberList(heading, shape); !sizes.empty())
      shapes.push_back(std::move(sizes));
  }
  return shapes;
}

Json problemCell(const Key &key, const std::string &cell) {
  if (isPerAxis(key) && cell.find_first_of("[( xX*") != cell.npos)
    return numberList(key.name, cell);
  switch (key.kind) {
  case Key::Real:
    if (std::optional<double> real =
            mayGroupThousands(cell) && !cell.starts_with('0')
                ? std::nullopt
                : parseNumber(replaceAll(cell, ",", ".")))
      return *real;
    throw mustBe(key.name, "a number without separators", cell);
  case Key::Size:
    if (cell.find("..") != cell.npos)
      return cell;
    // A list stands for one problem of each size.
    if (cell.starts_with('['))
      return numberList(key.name, cell);
    [[fallthrough]];
  case Key::Count:
  case Key::Axis:
    return wholeNumberCell(key.name, cell);
  case Key::Flag:
    return flagCell(key.name, cell);
  case Key::WordList:
    return split(cell, "+[]() ,;'\"");
  case Key::AxisList:
  case Key::SizeList:
    return numberList(key.name, replaceAll(cell, "×", "x"));
  case Key::ShapeList:
    return shapeList(key.name, replaceAll(cell, "×", "x"));
  case Key::SizeTable:
  case Key::Free:
    // Such a cell holds JSON, or else a plain word.
    return cell.find_first_of("[{\"") == 0 ? parseJsonCell(cell) : Json(cell);
  case Key::Type:
  case Key::Word:
    break;
  }
  return cell;
}

Json parseJsonCell(const std::string &cell) {
  return Json::parse(cell, [](int depth, Json::parse_event_t, const Json &) {
    if (constexpr int kMaxDepth = 16; depth > kMaxDepth)
      throw InputError("the JSON in a cell is nested too deeply");
    return true;
  });
}

bool isProblemKey(const std::string &name) {
  return name == "kernel" || name == kPinKey ||
         std::ranges::any_of(allFamilies(), [&](const Family &family) {
           return std::ranges::count(family.keys, name, &Key::name) > 0;
         });
}

bool isNameColumn(const std::string &key) {
  return key == "name" || key == "label" || key == "layer";
}

std::optional<double> microsecondsPer(const std::string &unit) {
  // Kernel Tuner's published files spell "miliseconds" so.
  static const std::map<std::string, double> units = {
      {"s", 1e6},           {"seconds", 1e6},
      {"ms", 1e3},          {"milliseconds", 1e3},
      {"miliseconds", 1e3}, {"us", 1},
      {"microseconds", 1},  {"ns", 1e-3},
      {"nanoseconds", 1e-3}};
  auto found = units.find(lowercase(unit));
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

} // namespace xetune
