#include "measure/reference/Pointwise.h"

#include <tbb/parallel_for.h>

namespace xetune {

Expected
pointwise(const ReferenceRequest &request,
          const std::function<ExpectedElement(const Shape &)> &element) {
  const Shape &extent = request.extent;
  int64_t count = product(extent);
  Expected expected{std::vector<double>(count), std::vector<double>(count)};
  using Range = tbb::blocked_range<int64_t>;
  tbb::parallel_for(Range(0, count), [&](const Range &range) {
    Shape position(extent.size());
    for (int64_t i = range.begin(); i < range.end(); ++i) {
      int64_t rest = i;
      for (size_t dim = extent.size(); dim-- > 0; rest /= extent[dim])
        position[dim] = request.origin[dim] + rest % extent[dim];
      auto [value, tolerance] = element(position);
      expected.values[i] = value;
      expected.tolerances[i] = tolerance;
    }
  });
  return expected;
}

Expected moved(const ReferenceRequest &request,
               const std::function<double(const Shape &)> &element) {
  Expected expected = pointwise(request, [&](const Shape &at) {
    return ExpectedElement{.value = element(at)};
  });
  expected.isBitwise = true;
  return expected;
}

double valueAt(const Buffer &buffer, const Shape &position) {
  int64_t offset = 0;
  for (size_t dim = 0; dim < position.size(); ++dim)
    offset = offset * buffer.tensor().shape[dim] + position[dim];
  double value = 0;
  buffer.read(offset, {&value, 1});
  return value;
}

} // namespace xetune
