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

void drawAnyBits(const InputRequest &request, size_t count) {
  if (request.fill == Buffer::Fill::Wide)
    for (size_t i = 0; i < count; ++i)
      request.buffers[i].fillBits(request.seed + i);
}

void shapeInputs(const InputRequest &request) {
  if (auto found = shapers().find(request.problem.kernel);
      found != shapers().end())
    found->second(request);
}

} // namespace xetune
