// String building for messages and IR, since this folder uses no library.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace xetune {

inline void append(std::string &out, std::string_view text) { out += text; }
void append(std::string &out, std::integral auto number) {
  out += std::to_string(number);
}

template <typename... Parts>
std::string cat(const Parts &...parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

template <typename Range>
std::string join(const Range &items, std::string_view separator = ", ") {
  std::string out;
  std::string_view next;
  for (const auto &item : items) {
    out += next;
    append(out, item);
    next = separator;
  }
  return out;
}

/// The fewest digits that read back as the same number.
std::string shortest(double number);
std::string lowercase(std::string_view text);

/// Text that a terminal shows and does not obey: line breaks and tabs become
/// spaces, and other control characters are written as JSON escapes them.
std::string plainLine(std::string_view text);
/// The same, but it keeps its line breaks.
std::string plainLines(std::string_view text);

/// One shell word.
std::string shellQuote(const std::string &text);
/// A shell command in which each of these stays one word.
std::string shellWords(std::vector<std::string> words);

/// "unknown <what> 'word'", followed by the likeliest of `choices`, or by all
/// of them when none is close.
std::string unknownName(std::string_view what, std::string_view word,
                        const std::vector<std::string> &choices);

} // namespace xetune
