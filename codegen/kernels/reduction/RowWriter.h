// What the row reductions have in common: passes over a subgroup's share of
// its rows, and reductions over whole rows. At workgroup level, the whole tile
// counts as one row of one chunk, and each of its elements as a lane.
#pragma once

#include "codegen/kernels/reduction/WholeRows.h"

namespace xetune {

/// One scalar for each of a subgroup's rows.
using PerRow = std::vector<Tile>;
using RowTotals = std::function<PerRow()>;

/// A lane's share of one workgroup tile.
struct RowTile {
  struct Chunk {
    /// A chunk past the end of the row repeats the first one.
    Index column;
    Condition inside;
  };
  std::vector<Chunk> chunks;
  /// X, or X + R, in f32, by row and by chunk.
  std::vector<std::vector<Tile>> x;
};

class RowWriter {
public:
  RowWriter(const Kernel &kernel, const Point &p);

  size_t height() const { return whole ? 1 : starts.size(); }
  /// How many lanes share a row.
  int64_t lanesAcross() const {
    return whole ? whole->shape[1] : kLanes * tiling.across;
  }
  /// An f32 that a lane starts with, for one row.
  Tile perLane(double value);
  /// Combines all that a lane has of some chunks.
  Tile withinLane(const lanes::Reduction &how, const std::vector<Tile> &chunks);

  using PassBody = std::function<std::vector<Tile>(const RowTile &,
                                                   const std::vector<Tile> &)>;
  /// Visits each tile along the rows.
  std::vector<Tile> pass(const std::vector<Tile> &carried,
                         const PassBody &body);

  /// `value`, or `filler` if its chunk is past the end.
  Tile masked(const RowTile::Chunk &chunk, const Tile &value, double filler);
  /// Combines what all the lanes that share a row have for it. Each call of the
  /// result writes the code that fetches the totals. Call it again after a
  /// later `acrossRow`: Intel's CPU OpenCL runtime keeps one subgroup's totals
  /// for all when they live from one barrier past another.
  RowTotals acrossRow(const lanes::Reduction &how, PerRow values);

  Tile firstOfRow(size_t row);
  /// A chunk of the `argument`-th tensor, which is one row long.
  Tile loadVector(size_t argument, const RowTile::Chunk &chunk);
  /// The same of gamma, with its offset added.
  Tile loadGamma(const RowTile::Chunk &chunk);
  /// `output` counts among the outputs.
  void store(size_t row, const RowTile::Chunk &chunk, const Tile &y,
             size_t output = 0);

  KernelSource finish() const;

  const RowReduction rows;
  const RowTiling tiling;
  KernelWriter w;
  /// The one tile, if the rows stay in registers from pass to pass.
  std::optional<RowTile> resident;

private:
  Tile read(size_t argument, const Index &offset, int64_t size);
  Tile widened(size_t argument, const Tile &chunk);
  /// `read` gives the same chunk of the `argument`-th tensor.
  Tile withResidual(const std::function<Tile(size_t argument)> &read);
  void findRows();
  RowTile load(const Index &column);
  RowTotals acrossSubgroups(const lanes::Reduction &how, const PerRow &values);

  const Target &target;
  const Point &p;
  Strings addresses;
  std::optional<WholeRows> whole;
  /// The offset of each row. A row past the last one repeats the last.
  std::vector<Index> starts;
  std::vector<Condition> rowInside;
  /// Where the subgroup's tile lies in the workgroup's.
  Position corner;
};

} // namespace xetune
