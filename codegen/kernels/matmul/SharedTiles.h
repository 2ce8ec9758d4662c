// Passes operands or sums of dpas between subgroups, through SLM.
#pragma once

#include "codegen/kernels/Scattered.h"

namespace xetune {

/// A buffer of matrices that are `columns` wide. Each `run` of a column's words
/// lies together, so that one message moves the tile of an instruction. A tile
/// here has a row of words for each column, but its layout is not transposed.
class SharedTiles {
public:
  SharedTiles(KernelWriter &w, ElementType type, int64_t size, int64_t columns,
              int64_t run);

  /// `start` is where the matrix lies in the buffer.
  void store(const Tile &tile, const Index &start, const Layout &layout);
  /// The tile from the matrix's `column` on.
  Tile load(const Index &start, int64_t column, const Shape &shape,
            const Layout &layout);

private:
  Index offsets(const Index &start, int64_t column, const Shape &shape);
  Scattering scattering(const Shape &shape, NamedLayout layout) const;

  KernelWriter &w;
  ElementType type;
  int64_t columns, run;
  mlir::Value buffer;
};

} // namespace xetune
