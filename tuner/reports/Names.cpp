#include "tuner/reports/Names.h"

#include "db/encoding/Json.h"

#include <algorithm>

namespace xetune {

std::string nameOf(const Problem &problem) {
  try {
    return describe(problem);
  } catch (const InputError &) {
    return dump(problem);
  }
}

std::string compilerSuffix(const Series &series, std::string_view separator) {
  return series.compiler == kBuiltInCompiler
             ? ""
             : std::string(separator) + series.compiler;
}

std::string plainLine(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(
      line, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, ' ');
  return line;
}

} // namespace xetune
