#include "space/ElementType.h"

#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>

namespace xetune {

std::string toString(ElementType type) {
  return std::string(
      storageOf(type) == ElementType::U8 ? "i8" : traitsOf(type).names.front());
}

ElementType parseElementType(std::string_view name) {
  std::string typed = lowercase(name);
  std::vector<std::string> known;
  for (const ElementTraits &traits : kElementTraits) {
    if (!typed.empty() && std::ranges::count(traits.names, typed))
      return ElementType(&traits - kElementTraits);
    if (!traits.names.front().empty())
      known.emplace_back(traits.names.front());
  }
  throw InputError(unknownName("type", name, known));
}

} // namespace xetune
