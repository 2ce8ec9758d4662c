#include "measure/reference/Pointwise.h"

namespace xetune {

Expected concatReference(const ReferenceRequest &request) {
  auto axis = request.problem.get<int64_t>("axis");
  return pointwise(request, [&](Shape at) {
    auto input = request.buffers.begin();
    for (; at[axis] >= input->tensor().shape[axis]; ++input)
      at[axis] -= input->tensor().shape[axis];
    return Element{valueAt(*input, at)};
  });
}

} // namespace xetune
