#include "tuner/input/FamilyReader.h"

#include "space/Family.h"
#include "tuner/input/CustomProblem.h"

namespace xetune {

static Problem checkKeys(const Yaml &spec, const Problem &problem, Sources) {
  return spec.blaming([&] { return canonical(problem); });
}

const FamilyReader &readerOf(const std::string &family) {
  static const FamilyReader plain = {.check = checkKeys};
  // The register of the families that have a reader of their own.
  static const std::map<std::string, FamilyReader> readers = {
      {"custom",
       {.readFreeKey = readCustomKey,
        .readFiles = readCustomFiles,
        .check = checkedCustom}}};
  auto found = readers.find(family);
  return found == readers.end() ? plain : found->second;
}

} // namespace xetune
