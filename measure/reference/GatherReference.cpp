#include "measure/reference/Inputs.h"
#include "measure/reference/Pointwise.h"
#include "space/Error.h"
#include "space/Text.h"

namespace xetune {

static void drawIndices(const InputRequest &request) {
  drawAnyBits(request, 1);
  Buffer &index = request.buffers[1];
  int64_t last = request.problem.get<int64_t>("rows") - 1;
  index.fillBetween(0, last, request.seed + 1);
  // The largest offset is the likeliest to be wrong.
  auto furthest = double(last);
  if (request.fill == Buffer::Fill::Random)
    index.write(0, {&furthest, 1});
}

static const RegisterInputs kInputs("gather", drawIndices);

ExpectedOutputs gatherReference(const ReferenceRequest &request) {
  auto rows = request.problem.get<int64_t>("rows");
  std::vector<double> index(request.problem.get<int64_t>("count"));
  request.buffers[1].read(0, index);
  for (size_t i = 0; i < index.size(); ++i)
    if (index[i] < 0 || index[i] >= double(rows))
      throw InputError(cat("index[", i, "] is ", int64_t(index[i]),
                           ", but X has rows 0 to ", rows - 1));
  return moved(request, [&](const Shape &at) {
    return valueAt(request.buffers[0], {int64_t(index[at[0]]), at[1]});
  });
}

} // namespace xetune
