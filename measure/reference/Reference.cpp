#include "measure/reference/Reference.h"

namespace xetune {

Expected reference(const ReferenceRequest &request) {
  static const std::map<std::string, decltype(&reference)> references = {
      {"matmul", matmulReference}};
  return references.at(request.problem.kernel)(request);
}

} // namespace xetune
