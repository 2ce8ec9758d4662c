#include "measure/reference/Indices.h"
#include "measure/reference/Pointwise.h"
#include "space/Error.h"
#include "space/Text.h"
#include "space/tiled/TiledOp.h"

#include <unordered_map>

namespace xetune {

/// The sets that are not timed skip a quarter of the rows, with any negative
/// index.
void drawScatterInputs(const InputRequest &request) {
  drawAnyBits(request, 1);
  request.buffers[1].draw(
      request.seed + 1,
      [rows = request.problem.get<int64_t>("rows"),
       skips = !request.isTimed()](int64_t i, RandomStream &random) {
        if (skips && random.oneIn(4))
          return double(random.oneIn(2) ? -1 : random.between(INT32_MIN, -1));
        return double(verifiedRowOf(i, rows));
      });
}

ExpectedOutputs scatterReference(const ReferenceRequest &request) {
  Shape index = readIndices(request.buffers[1], "Y",
                            request.problem.get<int64_t>("rows"), INT32_MIN);
  std::unordered_map<int64_t, int64_t> writers;
  for (int64_t i = 0; i < std::ssize(index); ++i)
    if (index[i] >= 0 && !writers.emplace(index[i], i).second)
      throw InputError(cat("index[", writers[index[i]], "] and index[", i,
                           "] are both ", index[i],
                           ", but a row of Y may be written only once"));
  auto page = request.problem.get<int64_t>("page_size");
  return moved(request, [&](Shape at) {
    auto writer = writers.find(page ? at[0] * page + at[1] : at[0]);
    if (writer == writers.end())
      return valueAt(request.buffers[2], at);
    if (page)
      at.erase(at.begin());
    at[0] = writer->second;
    return valueAt(request.buffers[0], at);
  });
}

} // namespace xetune
