// Helps a family to list the values that its knobs offer.
#pragma once

#include "space/Kernel.h"

#include <algorithm>

namespace xetune {

using KnobValues = std::vector<int32_t>;

/// Of ascending `sizes`, those up to the first that covers `extent`.
inline KnobValues upToCovering(KnobValues sizes, int64_t extent, Reach reach) {
  auto covering = std::ranges::lower_bound(sizes, extent);
  if (reach == Reach::Usual && covering != sizes.end())
    sizes.erase(covering + 1, sizes.end());
  std::ranges::reverse(sizes);
  return sizes;
}

/// `unit` times each of the ascending `counts`, up to covering `extent`.
inline KnobValues multiples(int32_t unit, KnobValues counts, int64_t extent,
                            Reach reach) {
  for (int32_t &count : counts)
    count *= unit;
  return upToCovering(std::move(counts), extent, reach);
}

/// Drops the values that are `unusual`, but never the last one.
template <typename Predicate>
KnobValues without(KnobValues values, Reach reach, Predicate unusual) {
  if (reach == Reach::Usual)
    values.erase(std::remove_if(values.begin(), values.end() - 1, unusual),
                 values.end() - 1);
  return values;
}

/// Both modes, the likelier first.
inline KnobValues registerModes(int64_t liveBytes) {
  if (liveBytes < 96 * kRegisterBytes)
    return {128, 256};
  return {256, 128};
}

/// The same, without the small mode where it is sure to spill.
inline KnobValues fittingRegisterModes(int64_t liveBytes, Reach reach) {
  KnobValues modes = registerModes(liveBytes);
  if (reach == Reach::Usual && modes.front() == 256)
    modes.pop_back();
  return modes;
}

/// A neutral value that depends on no other knob.
inline auto constant(int32_t value) {
  return [value](const Point &) { return value; };
}

} // namespace xetune
