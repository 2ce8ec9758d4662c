#include "space/matmul/Scaling.h"

#include <numeric>

namespace xetune {

/// The codes in a word.
constexpr int64_t kNibbles = 8;

static bool hasNibbles(const Matmul &mm) { return mm.b.packing > 1; }

bool Scaling::isChoice(const Matmul &mm) {
  return mm.weights && !isInteger(mm.dtype) &&
         (hasNibbles(mm) || !mm.weights->hasOneScale());
}

static Scaling::When whenOf(const Matmul &mm, const Point &p) {
  bool hasOneScale = mm.weights.value().hasOneScale();
  // So many products of -128 and -128 overflow an i32.
  constexpr int64_t kOverflowingDepth = 1 << 17;
  if (isInteger(mm.dtype))
    return hasOneScale && mm.k < kOverflowingDepth ? Scaling::Once
                                                   : Scaling::EachPeriod;
  if (Scaling::isChoice(mm) && p[ScaleSums] == 1 && p[SharedDecode] != 1)
    return Scaling::EachPeriod;
  return hasOneScale ? Scaling::Once : Scaling::EachWeight;
}

Scaling::Scaling(const Matmul &mm, const Point &p)
    : when(whenOf(mm, p)), period(p[KTile]) {
  const Weights &weights = mm.weights.value();
  if (weights.groupSize)
    period = std::gcd(weights.groupSize, PartOfB(p).depth);
  if (when != EachPeriod)
    return;
  if (!isInteger(mm.dtype) && hasNibbles(mm))
    run = std::gcd(period / kGroupUnit, kNibbles / 2);
  needsRowSums = weights.hasZeros || (run && weights.format == Weights::Int4);
}

} // namespace xetune
