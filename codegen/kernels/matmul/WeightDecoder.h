// Turns the codes of a quantized B into dpas operands, in registers.
#pragma once

#include "codegen/kernels/Blocks.h"
#include "space/matmul/Matmul.h"

namespace xetune {

class WeightDecoder {
public:
  using Tiles = KernelWriter::Tiles;

  /// For a subgroup that has the 16 columns from each of `columns` on, and the
  /// part of K that `steps` covers. It reads what no step changes.
  WeightDecoder(KernelWriter &w, const Matmul &mm, const Weights &weights,
                const Index &group, const Position &columns, const Loop &steps);

  /// The operands that start `done` values into the step at `k`, out of 32
  /// bytes of each column. Call it for each 16 of a step, in order.
  Tiles decode(const Tiles &codes, const Index &k, int64_t done);
  /// Applies what is left of a column's scale.
  Tile scaledSums(const Tile &sums, size_t column);

  /// What the main loop must carry from step to step for the decoder. For
  /// MXFP4, that is the least exponent of a block's factor so far.
  Tiles state;
  /// For MXFP4, after the main loop: whether a scale lay so far below its
  /// column's largest that the lane's sums may be wrong.
  Condition lostWeights();
  /// For MXFP4: the operand of B at `k` and `column` without its scale, and
  /// that scale as an f32. This is exact for every scale, and slow.
  std::pair<Tile, Tile> unscaledOperand(Matrix codes, const Index &k,
                                        const Index &column);

private:
  struct Column {
    /// The lane's, kept inside the matrix.
    Index index;
    /// A weight is its unpacked code times `factor`, plus the offset for an
    /// even or an odd K.
    Tile factor;
    std::array<Tile, 2> offsets;
    /// Of MXFP4, the largest of the scales' bytes, and what turns a byte into
    /// the exponent of a factor.
    Tile exponent, toFactor;
  };

  Column columnFrom(const Index &start);
  Tile largestExponent(const Index &column, const Loop &steps);
  Tile loadScale(const char *name, const Index &row, const Column &column);
  void loadScales(const Index &row);
  Tile toOperand(const Tiles &words, const Column &column);

  KernelWriter &w;
  const Matmul &mm;
  const Weights &weights;
  Matrix scales;
  /// Where that matrix starts in its tensor.
  Index firstRow;
  std::vector<Column> columns;
  /// A step meets a new group only at multiples of this.
  int64_t period;
  /// Whether a step may lie past the end of K.
  bool overhangs;
};

} // namespace xetune
