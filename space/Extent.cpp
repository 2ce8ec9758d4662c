#include "space/Extent.h"

#include "space/Text.h"

namespace xetune {

Extent operator+(const Extent &a, const Extent &b) {
  if (a.isFixed() && b.isFixed())
    return a.value + b.value;
  if (a.is(0) || b.is(0))
    return a.is(0) ? b : a;
  return {a.value + b.value, a.most + b.most,
          cat("(", a.text(), " + ", b.text(), ")")};
}

Extent operator*(const Extent &a, const Extent &b) {
  if (a.isFixed() && b.isFixed())
    return a.value * b.value;
  if (a.is(1) || b.is(1))
    return a.is(1) ? b : a;
  return {a.value * b.value, a.most * b.most, cat(a.text(), " * ", b.text())};
}

Extent ceilDiv(const Extent &a, int64_t b) {
  if (a.most <= b)
    return 1;
  if (a.isFixed() || b == 1)
    return b == 1 ? a : Extent(ceilDiv(a.value, b));
  return {ceilDiv(a.value, b), ceilDiv(a.most, b),
          cat("ceildiv(", a.expression, ", ", b, ")")};
}

Extent productOf(const Extents &extents) {
  return std::accumulate(extents.begin(), extents.end(), Extent(1),
                         std::multiplies<>());
}

} // namespace xetune
