#include "space/Text.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace xetune {

static size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j],
                               std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::string lowercase(std::string_view text) {
  std::string out(text);
  for (char &letter : out)
    letter = char(std::tolower(static_cast<unsigned char>(letter)));
  return out;
}

std::string unknownWord(std::string_view what, std::string_view word,
                        const std::vector<std::string> &choices) {
  std::string shown(word.substr(0, 64));
  std::string message = cat("unknown ", what, " '", shown, "'; ");
  auto distance = [typed = lowercase(shown)](const std::string &choice) {
    return editDistance(typed, lowercase(choice));
  };
  auto best = std::ranges::min_element(choices, {}, distance);
  if (best != choices.end() && distance(*best) <= (shown.size() + 1) / 3)
    return cat(message, "did you mean '", *best, "'?");
  return cat(message, "expected one of: ", join(choices));
}

} // namespace xetune
