// Chooses the workgroups that stand for a problem too large to verify in full.
#pragma once

#include "space/Math.h"

#include <cmath>
#include <set>

namespace xetune {

/// Tiles from all over a grid of `counts`, to be checked beside its corners and
/// edges. They show a wrong mapping of workgroups to tiles, and give a fault
/// that few values reveal more chances. The less each costs, the more there
/// are; one reads `inputs` elements, writes `outputs` and does `operations`.
inline std::set<Shape> scatteredTiles(const Shape &counts, double inputs,
                                      double outputs, double operations = 0) {
  constexpr double kAllowance = 1 << 22, kMost = 256;
  double cost = inputs + 4 * outputs + operations / 64;
  std::set<Shape> tiles;
  // The multiples of an irrational number fill an interval evenly, and follow
  // no period of the grid.
  for (int i = 1; i <= std::min(kMost, kAllowance / cost); ++i) {
    Shape tile;
    for (double step = 1; int64_t count : counts) {
      step *= std::exp(0.5);
      tile.push_back(int64_t(std::fmod(i * step, 1) * double(count)));
    }
    tiles.insert(std::move(tile));
  }
  return tiles;
}

} // namespace xetune
