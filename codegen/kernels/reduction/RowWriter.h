// What the row reductions have in common: passes over a workgroup's rows, one
// tile at a time, and totals over whole rows.
#pragma once

#include "codegen/kernels/Scattered.h"
#include "space/reduction/RowReduction.h"

namespace xetune {

/// One step of a pass along the rows.
struct RowTile {
  /// `value`, or 0 past the end of the row.
  Tile masked(const Tile &value) const { return select(inside, value, 0); }

  /// The first column.
  Index left;
  Condition inside;
  /// X, or X + R, as it is stored and in f32. Past the end of the row, they
  /// repeat the row's start.
  Tile stored, x;
};

class RowWriter {
public:
  RowWriter(const Kernel &kernel, const Point &p);

  using PassBody = std::function<Tiles(const RowTile &, const Tiles &)>;
  /// Visits each tile along the rows.
  Tiles pass(const Tiles &carried, const PassBody &body);

  struct Term {
    Reduction how;
    std::function<Tile(const RowTile &)> of;
  };
  /// For each term, its total over each row. They take one pass.
  Tiles totals(const std::vector<Term> &terms);

  // A pass over several tiles carries a value for each lane of each row, so
  // that the lanes meet only after it.

  Tile perLane(double value);
  /// Combines a lane's elements of a tile with the lane's value so far.
  Tile withinLanes(const Reduction &how, const Tile &tile, const Tile &soFar);
  /// Gives each element of a tile its lane's value.
  Tile fromLanes(const Tile &values) const;
  /// One value for each row, from all the subgroups that share it.
  Tile acrossRows(const Reduction &how, Tile tile) const;

  /// A tile in which each row repeats its first element.
  Tile firstOfRows();
  /// A tile's part of a tensor that is one row long.
  Tile loadVector(const std::string &name, const RowTile &tile);
  /// The same of gamma, with its offset added.
  Tile loadGamma(const RowTile &tile);
  void store(const std::string &name, const RowTile &tile, const Tile &values);
  /// Writes a tensor that has one value for each row.
  void storePerRow(const std::string &name, const Tile &values);

  const RowReduction rows;
  KernelWriter w;
  /// The one tile, if the rows stay in registers from pass to pass.
  std::optional<RowTile> resident;

private:
  /// The offset of each element's row in a tensor. A row past the last repeats
  /// the last.
  Index startsOf(const std::string &name, const Shape &shape);
  Condition rowExists(const Shape &shape);
  Index columnsOf(const Index &left, const Shape &shape);
  Tile read(const std::string &name, const Index &offsets,
            const Scattering &how);
  Tile readRows(const std::string &name, const Index &starts, const Index &left,
                const Scattering &how);
  RowTile load(const Index &left);

  const RowTiling tiling;
  Scattering tiles, perRowTiles;
  /// A tile's shape, with its columns split by subgroup, by message, by lane
  /// and by the place in a lane's chunk.
  Shape byLane;
  Index top;
};

} // namespace xetune
