// The random values that inputs are made of.
#pragma once

#include "space/ElementType.h"

namespace xetune {

/// SplitMix64. Each element, row or column has a stream of its own, so that any
/// number of threads give the same data.
class RandomStream {
public:
  RandomStream(uint64_t seed, int64_t index)
      : state(scramble(scramble(seed) + uint64_t(index) * kGamma)) {}

  uint64_t bits() { return scramble(state += kGamma); }
  /// Both ends are included, and lie less than 2^32 apart.
  int64_t between(int64_t low, int64_t high) {
    return low + int64_t((bits() >> 32) * uint64_t(high - low + 1) >> 32);
  }
  bool oneIn(int64_t count) { return between(1, count) == 1; }

  /// A float with a random significand, mostly from -1 to 1. One in 16 reaches
  /// to 4, since the exponent's top bit is set only from 2 on.
  double nearOne();
  /// Any integer of `type`. Of floats, half are near one, and half have any
  /// normal exponent but the few at which a sum of several would overflow.
  double wide(ElementType type);
  /// A zero or an infinity of either sign, or a NaN.
  double special();

private:
  static constexpr uint64_t kGamma = 0x9E3779B97F4A7C15;
  static uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
  }

  uint64_t state;
};

/// `value` times 2^`exponent`, or zero if that is subnormal in `type`: whether
/// the GPU's arithmetic flushes those is not specified.
double scaledNormal(ElementType type, double value, int64_t exponent);

} // namespace xetune
