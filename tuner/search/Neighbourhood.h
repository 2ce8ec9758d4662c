// The configs that are one step from a given one. `Space::nearest` would take a
// pass over all blocks for each of them; this takes one for all, and keeps it.
#pragma once

#include "space/Space.h"

#include <unordered_map>

namespace xetune {

/// For each knob, the values that it takes anywhere in the space, ascending.
using KnobValues = std::vector<std::vector<int32_t>>;
KnobValues knobValues(const Space &space);

/// A config from a random block. Unlike a random index, this does not favour
/// the tiles that happen to have many ways to load and prefetch.
Point fromRandomBlock(const Space &space, std::mt19937_64 &random);

class Neighbourhood {
public:
  Neighbourhood(const Space &space, const KnobValues &values);

  /// Every other choice in each of the point's groups; and for each other value
  /// of a knob outside the groups, the config with that value that changes the
  /// fewest others. So a step that is illegal alone is repaired, not lost.
  std::vector<Point> around(const Point &point);

private:
  /// A knob outside the groups.
  struct Axis {
    size_t knob;
    std::vector<int32_t> values;
    /// For each block, the index of its value.
    std::vector<int32_t> levels;
  };

  /// The block that holds a point, and those that are a step from it.
  struct Adjacent {
    size_t home;
    std::vector<size_t> others;
  };

  Adjacent findAdjacent(const Point &point) const;

  const Space &space;
  std::vector<Axis> axes;
  /// Keyed by the knobs outside the groups.
  std::unordered_map<Point, Adjacent, PointHash> known;
};

} // namespace xetune
