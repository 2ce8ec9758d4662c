#include "measure/reference/Reference.h"

#include "space/Families.h"

namespace xetune {

#define XETUNE_FAMILY(name)                                                    \
  ExpectedOutputs name##Reference(const ReferenceRequest &request);
#include "space/Families.inc"
#undef XETUNE_FAMILY

ExpectedOutputs reference(const ReferenceRequest &request) {
  static const std::map<std::string, decltype(&reference)> references = {
#define XETUNE_FAMILY(id) {id##Family().name, id##Reference},
#include "space/Families.inc"
  };
  return references.at(request.problem.kernel)(request);
}

} // namespace xetune
