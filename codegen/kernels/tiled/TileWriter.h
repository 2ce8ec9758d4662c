// What the two ways of moving a tile share: where a workgroup's tile lies,
// where a position of it lies in an operand, and what is computed from the
// inputs.
#pragma once

#include "codegen/kernels/Scattered.h"
#include "space/tiled/Tiling.h"

namespace xetune {

/// One workgroup's tile of one part.
struct TilePlace {
  const Part &part;
  Position origin;
  /// For each dimension in which a tile can pass it, the part's end.
  std::vector<std::optional<Index>> ends;
};

class TileWriter {
public:
  TileWriter(KernelWriter &w, const TiledKernel &kernel, const Tiling &tiling);

  KernelWriter &w;
  const TiledKernel &kernel;
  const TiledOp &op;
  const Tiling &tiling;
  /// The workgroup's tile, element by element.
  const Scattering elements;

  /// Calls `writeTile` once for each part, in a branch that the part's
  /// workgroups take.
  void forOwnTile(const std::function<void(const TilePlace &)> &writeTile);

  /// Moves a workgroup's origin to that of this subgroup's tile.
  Position subgroupOrigin(const Position &origin);
  /// Narrows an index to 32 bits, unless a tensor is too large for that.
  Index coordinate(const Index &index) const;

  Index valueOf(const Size &size);
  /// Where an operand holds what the output needs at `position`.
  Position positionIn(const Operand &operand, Position position);
  /// The address of an element whose coordinates are scalars.
  mlir::Value addressIn(const Tensor &tensor, const Position &at);
  /// The table's value at a position.
  Index tableAt(const Index &position);

  /// The output's values at a position, from the inputs'.
  Tile compute(Tiles inputs, const Position &at);

private:
  Tile rotate(const Tiles &inputs, const Position &at);
  TilePlace placeOf(const Part &part, const PartGrid &grid,
                    const Position &tile);

  bool needs64Bits;
  /// The sizes that the table gives at run time.
  Position sizes;
};

/// Its workgroups are in the order of `PartGrid`'s numbers.
std::array<Extent, 3> launchGrid(const TiledOp &op, const Tiling &tiling);
Position moved(Position position, const Position &by);

/// At subgroup level, unless a workgroup's tile is one window of a matrix in
/// every operand.
void writeBlocks(TileWriter &t, const TilePlace &place);
void writeScattered(TileWriter &t, const TilePlace &place);

} // namespace xetune
