// Where a config applies the scales of a quantized B.
#pragma once

#include "space/matmul/Matmul.h"

namespace xetune {

struct Scaling {
  enum When : uint8_t {
    /// To each weight, once for all of a subgroup's rows.
    EachWeight,
    /// To the sums of each period, which start from zero.
    EachPeriod,
    /// To the sums of all of K.
    Once
  };

  /// The matmul must have quantized weights.
  Scaling(const Matmul &mm, const Point &p);

  /// Whether `scale_sums` changes the kernel.
  static bool isChoice(const Matmul &mm);

  When when;
  /// A step meets a new group only at multiples of this.
  int64_t period;
  /// Two 4-bit codes become a pair of 16-bit floats at once if they lie half a
  /// word apart, so dpas may take K in that order. Each lane then gathers runs
  /// of this many neighbours of A, one for each dpas. It is 0 if K is in order.
  int64_t run = 0;
  /// Whether dpas gets the codes with an offset, which the sums of A's rows
  /// take out again.
  bool needsRowSums = false;
};

} // namespace xetune
