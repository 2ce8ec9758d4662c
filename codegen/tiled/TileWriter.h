// What the two ways of moving a tile share: where a workgroup's tile lies,
// where a position of it lies in an operand, and what is computed from the
// inputs.
#pragma once

#include "codegen/tiled/Integers.h"
#include "space/tiled/Tiling.h"

namespace xetune {

/// One workgroup's tile of one part.
struct TilePlace {
  const Part &part;
  Position origin;
  /// For each dimension in which a tile can pass it, the part's end.
  std::vector<std::optional<Integer>> ends;
};

class TileWriter {
public:
  TileWriter(KernelWriter &w, const TiledKernel &kernel, const Tiling &tiling);

  KernelWriter &w;
  const TiledKernel &kernel;
  const TiledOp &op;
  const Tiling &tiling;
  Integers n;

  /// Calls `writeTile` once for each part, in a branch that the part's
  /// workgroups take.
  void forOwnTile(const std::function<void(const TilePlace &)> &writeTile);

  /// Moves a workgroup's origin to that of this subgroup's tile.
  Position subgroupOrigin(const Position &origin);
  Position moved(Position position, const Position &by);

  Integer valueOf(const Size &size);
  /// Where an operand holds what the output needs at `position`.
  Position positionIn(const Operand &operand, Position position);

  std::string addressOf(const Tensor &tensor, const Integer &offset);

  /// The output's values from the inputs'.
  Tile compute(std::vector<Tile> inputs);

private:
  Integer tableAt(const Integer &position);
  TilePlace placeOf(const Part &part, const PartGrid &grid,
                    const Integer &number, const Position &counts);

  /// The table's entries that are loaded so far, by their positions.
  std::map<Integer, Integer> entries;
};

/// At workgroup level where `blocksSuitWorkgroup`, else at subgroup level.
void writeBlocks(TileWriter &t, const TilePlace &place);
/// Whether a workgroup's tile is one window of a matrix in every operand.
bool blocksSuitWorkgroup(const TiledKernel &kernel, const Tiling &tiling);

/// At lane level, since MLIR 22 distributes no scattered access above 1-D.
void writeScattered(TileWriter &t, const TilePlace &place);

} // namespace xetune
