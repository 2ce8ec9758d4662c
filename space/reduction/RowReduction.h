// Softmax, the norms and quantize, which all reduce each row of a tensor and
// then rescale it. They have the same knobs and rules.
#pragma once

#include "space/Family.h"

namespace xetune {

/// What `quantize` makes of a row's largest magnitude.
constexpr double kLargestCode = 127;
/// A row with nothing this large becomes zeros, since its scale would be no
/// normal f32.
constexpr double kLeastQuantized = 0x1p-119;

/// A tensor as a matrix: the last axis is the row, and the others are merged.
struct RowReduction {
  explicit RowReduction(const Problem &problem);

  bool isLayernorm, isRmsnorm, isQuantize;
  /// Whether the rows are X + R, which is then an output too.
  bool hasResidual;
  /// What a norm adds to the variance, and to gamma.
  double epsilon, gammaOffset;
  Shape shape;
  Extents extents;
  ElementType dtype;
  /// The number of rows, which may follow from ranges, and its value.
  Extent height;
  int64_t count, length;

  /// Whether the last tile of so many rows may reach past the end.
  bool overhang(int64_t tile) const {
    return height.isFixed() ? count % tile != 0 : tile > 1;
  }
  /// X; those of gamma, beta and R that it has; Y; and then the sum S if it has
  /// R, or the scale of `quantize`.
  std::vector<Tensor> tensors;
};

/// Positions in a `Point`. Axis 1 runs along a row.
struct RowKnob {
  enum Position : uint8_t { Inst1, Sg1, Wg1, Sg0, Wg0, Grf };
};

/// How a config divides the rows.
struct RowTiling {
  RowTiling(const RowReduction &rows, const Point &p);

  /// Subgroups side by side in a row, which meet in SLM, and one above another.
  int64_t across, down;
  /// The neighbouring elements that a lane reads in one message.
  int64_t chunk;
  /// Workgroup tiles in a row. With one, the row stays in registers.
  int64_t steps;
  int64_t workgroups;
};

Layout rowLayout(const Point &p);
/// Of a tile with a column for each lane, of which the first stores a value for
/// each row.
Layout perRowLayout(const Point &p);

/// The bytes of a subgroup's tile, which it holds as f32.
inline int64_t liveRowBytes(const Point &p) {
  return int64_t{4} * p[RowKnob::Sg0] * p[RowKnob::Sg1];
}

Family rowFamily(std::string name, const std::vector<Key> &moreKeys = {});
/// A row family that has the keys of a norm too.
Family normFamily(std::string name, std::vector<Key> moreKeys = {});

// The family's parts. The knobs and the rules keep references to their
// arguments.
std::vector<Knob> rowKnobs(const RowReduction &rows,
                           const Architecture &architecture);
std::vector<Rule> rowRules(const RowReduction &rows,
                           const Architecture &architecture);
Estimate estimateRows(const RowReduction &rows, const Target &target,
                      const Point &p, const BinaryInfo *binary);

} // namespace xetune
