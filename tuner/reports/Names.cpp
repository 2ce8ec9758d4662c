#include "tuner/reports/Names.h"

#include "db/encoding/Json.h"
#include "space/Sources.h"
#include "space/Text.h"

#include <regex>

namespace xetune {

std::string nameOf(const Problem &problem) {
  try {
    return describe(problem);
  } catch (const InputError &) {
    return dump(withoutSources(problem));
  }
}

std::string labelOf(const Strings &names, const Problem &problem) {
  return cat(join(names), names.empty() ? "" : ": ", describe(problem));
}

std::string compilerSuffix(const Series &series, std::string_view separator) {
  return series.compiler == kBuiltInCompiler
             ? ""
             : std::string(separator) + series.compiler;
}

std::string publishedReason(std::string_view reason) {
  static const std::regex folders(R"((^|[\s'"(=])/([^\s'"/]+/)+)");
  constexpr size_t kMostBytes = 1000;
  std::string line(reason.substr(0, std::min(reason.find('\n'), kMostBytes)));
  return std::regex_replace(line, folders, "$1");
}

} // namespace xetune
