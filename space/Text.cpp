#include "space/Text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <map>
#include <numeric>
#include <utility>

namespace xetune {

/// Insertions, deletions, replacements and swaps of neighbours each count one.
static size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1), above, twoAbove;
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    twoAbove = std::exchange(above, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1),
                         above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], twoAbove[j - 2] + 1);
    }
  }
  return row.back();
}

static bool isSeparator(char c) { return c == '_' || c == '-' || c == ' '; }

static std::string without(std::string text, bool (*isDropped)(char)) {
  std::erase_if(text, isDropped);
  return text;
}

static std::string withoutDoubling(std::string text) {
  text.erase(std::ranges::unique(text).begin(), text.end());
  return text;
}

static std::vector<std::string> partsOf(std::string_view name) {
  std::vector<std::string> parts(1);
  for (char c : name)
    if (isSeparator(c))
      parts.emplace_back();
    else
      parts.back() += c;
  return parts;
}

/// Whether `typed` can only be a slip of the fingers for `name`. In this field
/// a name that is close is often another thing: f64 is not f16, kv_heads is not
/// heads, selu is not silu, and transpose_c is not transpose_a. Advice to write
/// the one for the other would have the user tune a kernel that they do not
/// run.
static bool isTypoOf(const std::string &typed, const std::string &name) {
  auto isNoDigit = [](char c) { return c < '0' || c > '9'; };
  if (without(typed, isNoDigit) != without(name, isNoDigit))
    return false;
  if (without(typed, isSeparator) == without(name, isSeparator) ||
      (name.size() > 1 && withoutDoubling(typed) == withoutDoubling(name)))
    return true;
  size_t distance = editDistance(typed, name);
  if (distance == 1 && name.size() > 2 &&
      std::ranges::is_permutation(typed, name))
    return true;

  // Other words, a prefix or a suffix make another name, and so does a letter
  // that stands for an axis, an operand or a unit.
  std::vector<std::string> typedParts = partsOf(typed), parts = partsOf(name);
  if (typedParts.size() != parts.size() || typed.starts_with(name) ||
      (typed[0] != name[0] && typed != name.substr(1)))
    return false;
  for (size_t i = 0; i < parts.size(); ++i)
    if (parts[i].size() <= 2 && typedParts[i] != parts[i])
      return false;
  return distance <= (name.size() >= 8 ? 2 : name.size() >= 5 ? 1 : 0);
}

std::string shortest(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

std::string lowercase(std::string_view text) {
  std::string out(text);
  for (char &letter : out)
    letter = char(std::tolower(static_cast<unsigned char>(letter)));
  return out;
}

std::string unknownName(std::string_view what, std::string_view word,
                        const std::vector<std::string> &choices) {
  std::string shown = plainLine(word.substr(0, 64));
  std::string message = cat("unknown ", what, " '", shown, "'; ");
  std::string typed = lowercase(shown);
  std::multimap<size_t, std::string> byDistance;
  for (const std::string &choice : choices)
    if (std::string name = lowercase(choice); isTypoOf(typed, name))
      byDistance.emplace(editDistance(typed, name), choice);
  if (auto best = byDistance.begin();
      best != byDistance.end() && byDistance.count(best->first) == 1)
    return cat(message, "did you mean '", best->second, "'?");
  return cat(message, "expected one of: ", join(choices));
}

std::string plainLines(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    auto code = uint8_t(text[i]);
    // UTF-8 writes the controls U+0080 to U+009F as 0xC2 and their number.
    bool isC1 =
        code == 0xC2 && i + 1 < text.size() && uint8_t(text[i + 1]) >> 5 == 4;
    if (isC1)
      code = uint8_t(text[++i]);
    if (code == '\t' || code == '\r')
      plain += ' ';
    else if (isC1 || code == 0x7F || (code < ' ' && code != '\n'))
      plain += {'\\', 'u', '0', '0', kDigits[code / 16], kDigits[code % 16]};
    else
      plain += text[i];
  }
  return plain;
}

std::string plainLine(std::string_view text) {
  std::string line = plainLines(text);
  std::ranges::replace(line, '\n', ' ');
  return line;
}

std::string shellQuote(const std::string &text) {
  if (!text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
        return std::isalnum(letter) || std::string_view("_-./:").find(
                                           char(letter)) != std::string::npos;
      }))
    return text;
  std::string quoted = "'";
  for (char letter : text)
    quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string shellWords(std::vector<std::string> words) {
  std::ranges::transform(words, words.begin(), shellQuote);
  return join(words, " ");
}

} // namespace xetune
