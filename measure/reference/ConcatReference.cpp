#include "measure/reference/Inputs.h"
#include "measure/reference/Pointwise.h"

namespace xetune {

void drawConcatInputs(const InputRequest &request) {
  drawAnyBits(request, request.buffers.size() - 1);
}

ExpectedOutputs concatReference(const ReferenceRequest &request) {
  auto axis = request.problem.get<int64_t>("axis");
  return moved(request, [&](Shape at) {
    auto input = request.buffers.begin();
    for (; at[axis] >= input->tensor().shape[axis]; ++input)
      at[axis] -= input->tensor().shape[axis];
    return valueAt(*input, at);
  });
}

} // namespace xetune
