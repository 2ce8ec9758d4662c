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

/// The modes, but for those that leave no more threads than a larger one.
inline KnobValues worthwhileModes(const Architecture &architecture) {
  KnobValues modes;
  modes.reserve(architecture.registerModes.size());
  for (int32_t grf : architecture.registerModes) {
    if (!modes.empty() && architecture.threadsPerEngine(modes.back()) ==
                              architecture.threadsPerEngine(grf))
      modes.pop_back();
    modes.push_back(grf);
  }
  return modes;
}

/// Every such mode. The smallest that holds `liveBytes` with a quarter to spare
/// comes first, then the larger ones, and last those that would spill.
inline KnobValues registerModes(const Architecture &architecture,
                                int64_t liveBytes, Reach reach = Reach::Wide) {
  KnobValues modes = worthwhileModes(architecture);
  auto fitting = std::find_if(modes.begin(), modes.end() - 1, [&](int64_t grf) {
    return liveBytes < grf * kRegisterBytes * 3 / 4;
  });
  if (reach == Reach::Usual)
    return {fitting, modes.end()};
  std::rotate(modes.begin(), fitting, modes.end());
  return modes;
}

/// A neutral value that depends on no other knob.
inline auto constant(int32_t value) {
  return [value](const Point &) { return value; };
}

/// The longest side of a matmul's or an attention's tile.
constexpr int32_t kMaxTileSide = 4096;

/// A knob for one side of a tile.
inline Knob tileKnob(const char *name, int group, KnobSet needs,
                     decltype(Knob::values) values,
                     decltype(Knob::neutral) neutral = {}) {
  return {name,
          1,
          kMaxTileSide,
          group,
          needs,
          std::move(values),
          std::move(neutral)};
}

/// The knob that picks the register mode.
inline Knob registerModeKnob(const Architecture &architecture, int group,
                             KnobSet needs, decltype(Knob::values) values) {
  return {.name = "grf",
          .min = architecture.fewestRegisters(),
          .max = architecture.mostRegisters(),
          .group = group,
          .needs = needs,
          .values = std::move(values),
          .neutral = constant(architecture.mostRegisters())};
}

} // namespace xetune
