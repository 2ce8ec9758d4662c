#include "measure/Gaps.h"

namespace xetune {

int64_t offsetOf(const Tensor &stored, int64_t index) {
  if (stored.strides.empty())
    return index;
  int64_t offset = 0;
  for (size_t dim = stored.shape.size(); dim-- > 0; index /= stored.shape[dim])
    offset += index % stored.shape[dim] * stored.strides[dim];
  return offset;
}

Gaps::Gaps(const Tensor &stored)
    : elementBytes(byteSize(stored.type)), isOutput(stored.isOutput()) {
  int64_t after = 1;
  for (size_t dim = stored.shape.size(); dim-- > 0; after *= stored.shape[dim])
    if (stored.shape[dim] > 1 || axes.empty())
      axes.insert(axes.begin(), {.size = stored.shape[dim],
                                 .stride = stored.strides[dim],
                                 .indexStride = after});
  std::ranges::stable_sort(axes, std::greater<>(), &Axis::stride);
}

Gaps::Run Gaps::runAt(int64_t offset) const {
  Run run{.offset = offset, .count = INT64_MAX, .index = 0};
  for (const Axis &axis : axes) {
    int64_t at = offset / axis.stride;
    if (at >= axis.size)
      return {.offset = run.offset, .count = run.count, .index = -1};
    run.index += at * axis.indexStride;
    offset %= axis.stride;
    run.count =
        std::min(run.count,
                 &axis == &axes.back() ? axis.size - at : axis.stride - offset);
  }
  return run;
}

void Gaps::paint(int64_t offset, std::span<std::byte> part) const {
  constexpr std::array kOfInput = {std::byte{0xFF}, std::byte{0x7B}};
  forEachRun(offset / elementBytes, (offset + std::ssize(part)) / elementBytes,
             [&](const Run &run) {
               for (int64_t at = run.offset;
                    run.index < 0 && at < run.offset + run.count; ++at)
                 std::fill_n(&part[at * elementBytes - offset], elementBytes,
                             isOutput ? kPoison : kOfInput[at % 2]);
             });
}

} // namespace xetune
