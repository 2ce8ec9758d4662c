#include "measure/reference/Inputs.h"
#include "measure/reference/Pointwise.h"
#include "space/Error.h"
#include "space/Text.h"

#include <random>

namespace xetune {

/// The sets that are timed repeat no row while another is unused. They have the
/// last row, since the largest offset is the likeliest to be wrong.
void drawGatherInputs(const InputRequest &request) {
  drawAnyBits(request, 1);
  Buffer &index = request.buffers[1];
  auto rows = request.problem.get<int64_t>("rows");
  if (!request.isTimed())
    return index.fillBetween(0, rows - 1, request.seed + 1);
  std::vector<double> chosen(product(index.tensor().shape));
  int64_t parts = std::min(rows, std::ssize(chosen));
  RandomStream random(request.seed + 1, 0);
  for (int64_t i = 0; i < std::ssize(chosen); ++i)
    chosen[i] = double(random.between(i % parts * rows / parts,
                                      (i % parts + 1) * rows / parts - 1));
  chosen[parts - 1] = double(rows - 1);
  std::ranges::shuffle(chosen, std::mt19937_64(request.seed));
  index.write(0, chosen);
}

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
