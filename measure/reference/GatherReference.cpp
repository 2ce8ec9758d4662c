#include "measure/reference/Indices.h"
#include "measure/reference/Pointwise.h"

namespace xetune {

void drawGatherInputs(const InputRequest &request) {
  drawAnyBits(request, 1);
  drawIndices(request, request.buffers[1],
              request.problem.get<int64_t>("rows"));
}

ExpectedOutputs gatherReference(const ReferenceRequest &request) {
  Shape index = readIndices(request.buffers[1], "X",
                            request.problem.get<int64_t>("rows"));
  return moved(request, [&](const Shape &at) {
    return valueAt(request.buffers[0], {index[at[0]], at[1]});
  });
}

} // namespace xetune
