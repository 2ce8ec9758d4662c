#include "measure/reference/Indices.h"
#include "measure/reference/Pointwise.h"

#include <cmath>

namespace xetune {

/// Sines and cosines are never large. In every other draw they have two bits,
/// so that many results lie midway between two values of a 16-bit type. One
/// draw in four is like the random set, of which a small problem has too
/// little.
void drawRopeInputs(const InputRequest &request) {
  bool isWide = request.fill == Buffer::Fill::Wide;
  if (isWide && request.draw % 4 == 2)
    for (size_t i : {0, 1, 2})
      request.buffers[i].fill(Buffer::Fill::Random, request.seed + i);
  else if (isWide)
    for (size_t i : {1, 2})
      request.buffers[i].draw(request.seed + i, [draw = request.draw](
                                                    int64_t,
                                                    RandomStream &random) {
        return (draw % 2 ? double(random.between(-4, 4)) : random.nearOne()) /
               4;
      });
  if (auto rows = request.problem.get<int64_t>("positions"))
    drawIndices(request, request.buffers[3], rows);
}

ExpectedOutputs ropeReference(const ReferenceRequest &request) {
  const Buffer &x = request.buffers[0];
  int64_t rotary = request.buffers[1].tensor().shape.back();
  auto interleaved = request.problem.get<bool>("interleaved");
  Shape positions;
  if (auto rows = request.problem.get<int64_t>("positions"))
    positions = readIndices(request.buffers[3], "cos", rows);
  return pointwise(request, [&](const Shape &at) -> ExpectedElement {
    int64_t i = at[2];
    if (i >= rotary)
      return {.value = valueAt(x, at)};
    bool isFirst = interleaved ? i % 2 == 0 : i < rotary / 2;
    int64_t sign = isFirst ? 1 : -1;
    double partner =
        valueAt(x, {at[0], at[1], i + sign * (interleaved ? 1 : rotary / 2)});
    Shape angle = {positions.empty() ? at[0] : positions[at[0]], i};
    double straight = valueAt(x, at) * valueAt(request.buffers[1], angle);
    double across =
        double(-sign) * partner * valueAt(request.buffers[2], angle);
    // The sum of two exact products is rounded alike by every kernel.
    bool isExact = roundTo(ElementType::F32, straight) == straight &&
                   roundTo(ElementType::F32, across) == across;
    double size = isExact ? 0 : std::abs(straight) + std::abs(across);
    return {.value = straight + across, .tolerance = 0x1p-23 * size + 0x1p-125};
  });
}

} // namespace xetune
