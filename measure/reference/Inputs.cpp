#include "measure/reference/Inputs.h"

namespace xetune {

static auto &shapers() {
  static std::map<std::string, decltype(&shapeInputs)> all;
  return all;
}

RegisterInputs::RegisterInputs(const std::string &family,
                               void (*shape)(const InputRequest &)) {
  shapers()[family] = shape;
}

void shapeInputs(const InputRequest &request) {
  if (auto found = shapers().find(request.problem.kernel);
      found != shapers().end())
    found->second(request);
}

} // namespace xetune
