// How unlike two configs are, for `Space::nearest`.
#pragma once

#include "space/Space.h"

#include <cmath>
#include <unordered_map>

namespace xetune {

/// Counts 1 for each set knob of `wanted` that is changed, plus a little for
/// how far it moves. A change to a knob in `keep` is infinitely far.
class Distance {
public:
  explicit Distance(const Point &wanted, KnobSet keep = 0)
      : wanted(wanted), keep(keep) {}

  /// To the values of `count` knobs from `first` on. It stops at `enough`.
  float to(const int32_t *values, size_t first, size_t count,
           float enough = INFINITY) const {
    float total = 0;
    for (size_t i = 0; i < count && total < enough; ++i) {
      int32_t value = wanted[first + i];
      if (value == kUnset || value == values[i])
        continue;
      if (keep & knobSet(first + i))
        return INFINITY;
      float a = std::abs(float(value));
      float b = std::abs(float(values[i]));
      total += 1 + std::abs(a - b) / (a + b);
    }
    return total;
  }

  /// To a group's nearest choice, and which that is.
  std::pair<float, size_t> to(const Space::Group &group) const {
    std::pair<float, size_t> best{INFINITY, 0};
    for (size_t i = 0; i < group.size() && best.first > 0; ++i)
      best = std::min(best, {to(&group.values[i * group.width], group.firstKnob,
                                group.width, best.first),
                             i});
    return best;
  }

  /// To a block's nearest member, given `total` for the knobs outside its
  /// groups; and that member.
  std::pair<float, Point> to(const Space::Block &block, float total) {
    Point member = block.base;
    for (const Space::Group *group : block.groups) {
      auto [choice, isNew] = choices.try_emplace(group);
      if (isNew)
        choice->second = to(*group);
      total += choice->second.first;
      group->apply(choice->second.second, member);
    }
    return {total, member};
  }

private:
  Point wanted;
  KnobSet keep;
  std::unordered_map<const Space::Group *, std::pair<float, size_t>> choices;
};

} // namespace xetune
