#include "measure/RandomStream.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace xetune {

double RandomStream::nearOne() {
  constexpr double kLeastInF16 = 0x1p-14;
  uint64_t drawn = bits();
  double size = kLeastInF16 + double(drawn >> 12) * 0x1p-52 * (1 - kLeastInF16);
  if ((drawn & 0b11110) == 0)
    size *= 4;
  return drawn & 1 ? -size : size;
}

double RandomStream::wide(ElementType type) {
  if (isInteger(type))
    return double(int32_t(bits()));
  if (oneIn(2))
    return nearOne();
  int least = leastExponentOf(type);
  auto exponent = int(between(least, std::min(-least, 124)));
  uint64_t drawn = bits();
  double size = std::ldexp(1 + double(drawn >> 12) * 0x1p-52, exponent);
  return drawn & 1 ? -size : size;
}

double RandomStream::special() {
  constexpr std::array<double, 5> kValues = {0.0, -0.0, INFINITY, -INFINITY,
                                             NAN};
  return kValues[between(0, kValues.size() - 1)];
}

double scaledNormal(ElementType type, double value, int64_t exponent) {
  double scaled = std::ldexp(value, int(exponent));
  return scaled == 0 || std::ilogb(scaled) < leastExponentOf(type) ? 0 : scaled;
}

} // namespace xetune
