// How B is stored, if not in A's type. docs/scaled-matmul.md has the formats.
#pragma once

#include "space/Family.h"

namespace xetune {

/// The values of an MXFP4 B along K that share a scale.
constexpr int64_t kScaleBlock = 32;

/// A group of weights is a multiple of this, or of twice this if A has 8 bits,
/// so that no dpas spans two.
constexpr int64_t kGroupUnit = 16;

/// A weight is (its code - its zero) * its scale.
struct Weights {
  enum Format : uint8_t { Mxfp4, Int4, Int8, F8E4M3, F8E5M2 };

  explicit Weights(const Problem &problem);

  Format format;
  /// The values along K that share a scale and a zero, or 0 for all.
  int64_t groupSize;
  bool hasZeros;

  /// The type of B's elements, and how many weights each holds in memory.
  ElementType type() const;
  int32_t packing() const { return format == Int4 ? 8 : packingOf(type()); }
  int64_t groupsIn(int64_t k) const {
    return groupSize ? ceilDiv(k, groupSize) : 1;
  }
  /// Whether a column's weights are its codes times one number.
  bool hasOneScale() const { return groupSize == 0 && !hasZeros; }
};

/// `weights` comes first, and is MXFP4 if it is left out.
std::vector<Key> weightKeys();
/// Checks those keys, and gives them their one spelling.
void completeWeights(Problem &problem);
/// Draws random values of those keys, for the sweep.
void drawWeights(Problem &problem, std::mt19937_64 &random);

} // namespace xetune
