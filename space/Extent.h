// Sizes that a kernel may learn only when it runs.
#pragma once

#include "space/Math.h"

#include <algorithm>
#include <string>

namespace xetune {

struct Extent {
  Extent(int64_t constant = 1) : value(constant), most(constant) {}
  Extent(int64_t value, int64_t most, std::string expression)
      : value(value), most(most), expression(std::move(expression)) {}

  bool isFixed() const { return expression.empty(); }
  bool is(int64_t constant) const { return isFixed() && value == constant; }
  std::string text() const {
    return isFixed() ? std::to_string(value) : expression;
  }
  /// A rule about alignment or a limit holds at every size if it does at this
  /// one, which is odd, above 1, and about the largest.
  int64_t awkward() const {
    return isFixed() ? value : std::max<int64_t>(3, (most - 1) | 1);
  }

  /// In the problem at hand, and at the top of its ranges.
  int64_t value, most;
  /// In terms of the ranges' names, as in "ceildiv(m, 256) * 16". Empty for a
  /// constant.
  std::string expression;
};
using Extents = std::vector<Extent>;

Extent operator+(const Extent &a, const Extent &b);
Extent operator*(const Extent &a, const Extent &b);
Extent ceilDiv(const Extent &a, int64_t b);
Extent productOf(const Extents &extents);

} // namespace xetune
