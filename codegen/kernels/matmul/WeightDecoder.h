// Turns the codes of a quantized B into dpas operands, in registers. Inside it,
// a tile has a row for each column of B, so that K is its last dimension.
#pragma once

#include "codegen/kernels/Scattered.h"
#include "space/matmul/Scaling.h"

namespace xetune {

class WeightDecoder {
public:
  /// For `width` columns of B from `column` on, which are spread as `layout`
  /// says, and the part of K that `steps` covers. It reads what no step
  /// changes.
  WeightDecoder(KernelWriter &w, const Matmul &mm, const Point &p,
                const Index &group, const Index &column, int64_t width,
                const Layout &layout, const Loop &steps);

  /// The weights of the step at `k`, from its tile of B as that is stored.
  Tile decode(const Tile &codes, const Index &k);
  /// If each period's sums are scaled: the operand for `count` of a step's K,
  /// from `first` on, without its scales. It is in the order of `Scaling::run`.
  Tile unscaled(const Tile &codes, int64_t first, int64_t count);
  /// The operand whose product with `count` of A's K is the sums of A's rows.
  Tile ones(int64_t count);
  /// Adds the `products` of A and those operands for the period that starts
  /// `first` into the step at `k`, times their scales. `rowSums` are those of
  /// that A, if they are needed.
  Tile addScaled(const Tile &sums, const Tile &products, const Tile &rowSums,
                 const Index &k, int64_t first, const Layout &ofSums);
  /// Applies what is left of each column's scale. For MXFP4, a column's first
  /// sum becomes NaN if a scale lay so far below the column's largest that the
  /// sums may be wrong.
  Tile scaledSums(const Tile &sums);

  /// What the main loop must carry from step to step for the decoder. For
  /// MXFP4, that is the least exponent of a block's factor so far.
  Tiles state;
  /// For MXFP4: one dpas operand of B at `k` and `left` without its scale, and
  /// those scales as a row of f32. This is exact for every scale, and slow.
  std::pair<Tile, Tile> unscaledOperand(Matrix codes, const Index &k,
                                        const Index &left);

private:
  Tile largestExponent(const Loop &steps);
  /// A column for each of `groups`, which is a scalar or a tile.
  Tile loadScales(const char *name, const Index &left, const Index &groups,
                  const Shape &shape);
  /// Finds `factor` and `offset` for a tile of such groups.
  void prepare(const Index &groups, int64_t count);
  Tile toOperand(const Tile &codes);

  KernelWriter &w;
  const Matmul &mm;
  const Weights &weights;
  Index group, column;
  int64_t width, depth;
  Layout layout;
  Matrix scales;
  Scaling scaling;
  /// Whether a step may lie past the end of K.
  bool overhangs;
  /// A weight is its unpacked code times `factor`, plus the offset for an even
  /// or an odd K. They have a column for each period.
  Tile factor;
  std::array<Tile, 2> offsets;
  /// Of MXFP4, the largest of the scales' bytes, and what turns a byte into the
  /// exponent of a factor.
  Tile exponent, toFactor;
};

} // namespace xetune
