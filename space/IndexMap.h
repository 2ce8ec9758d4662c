// Where an operand holds the element that a position of the output needs, and
// from that, which range of the operand a tile of the output reaches.
#pragma once

#include "space/Extent.h"

#include <optional>
#include <string>
#include <variant>

namespace xetune {

/// A number that the kernel may learn only when it runs.
struct Size {
  /// What it is in the problem at hand.
  int64_t value;
  /// Its place among the kernel's run-time sizes.
  std::optional<int64_t> argument = std::nullopt;
  /// If not 0, it is instead how many of that argument cover this extent.
  int64_t covers = 0;
  /// Or else it may follow from the problem's ranges.
  std::optional<Extent> ranged = std::nullopt;
};

/// Each step turns a position into another.
namespace step {
/// Keeps these coordinates, in this order: a transpose, or a broadcast along
/// those left out.
struct Pick {
  Shape dims;
};
/// Coordinates i, j at `dim` become i * inner + j.
struct Merge {
  size_t dim;
  Size inner;
};
/// Coordinate i at `dim` becomes i / inner, i % inner.
struct Split {
  size_t dim;
  Size inner;
};
struct Shift {
  size_t dim;
  int64_t by;
};
/// Coordinate i at `dim` becomes index[i], which is below `extent`.
struct Indirect {
  size_t dim;
  int64_t extent;
};
/// The coordinate at `dim` becomes 0.
struct Repeat {
  size_t dim;
};
/// Below `extent`, neighbouring runs of `distance` coordinates change places.
struct Swap {
  size_t dim;
  int64_t distance, extent;
};
} // namespace step

using IndexStep =
    std::variant<step::Pick, step::Merge, step::Split, step::Shift,
                 step::Indirect, step::Repeat, step::Swap>;
/// From a position of the output to one of an operand. Empty is the identity.
using IndexMap = std::vector<IndexStep>;

/// The layout of linalg.pack: each of `dims` is cut into tiles, the dimensions
/// are then put in the order `outerOrder`, and those of a tile come last.
struct Packing {
  Shape dims;
  std::vector<Size> tiles;
  Shape outerOrder;

  std::vector<Size> packedSizes(const Shape &unpacked) const;
  IndexMap packedToPlain() const;
  IndexMap plainToPacked() const;
};

struct Box {
  Shape origin, extent;

  int64_t end(size_t dim) const { return origin[dim] + extent[dim]; }
  bool operator==(const Box &) const = default;
};

struct Footprint {
  /// The least box around what a tile reaches. It may pass the operand's edges.
  Box box;
  /// Whether the tile takes all of the box. If not, it is a slice of it.
  bool exact = true;
};

Footprint propagate(const IndexMap &map, const Box &tile);

/// Whether `box` passes an edge of a tensor of `shape` in dimension `dim`.
inline bool overhangs(const Box &box, const Shape &shape, size_t dim) {
  return box.origin[dim] < 0 || box.end(dim) > shape[dim];
}

/// Neighbours along a dimension of the output that are neighbours in an operand
/// as well.
struct Stretch {
  /// The operand's dimension.
  size_t dim;
  /// They part at each multiple of this, or never if it is 0.
  int64_t period = 0;
};

/// Absent if they are not known to be neighbours before the kernel runs.
std::optional<Stretch> stretchAlong(const IndexMap &map, size_t dim);

/// The usual way to visit a variant with a lambda for each case.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

template <typename T>
std::vector<T> picked(const std::vector<T> &items, const Shape &positions) {
  std::vector<T> result;
  result.reserve(positions.size());
  for (int64_t position : positions)
    result.push_back(items[position]);
  return result;
}

} // namespace xetune
