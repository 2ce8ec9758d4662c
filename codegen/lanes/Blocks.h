// Block I/O for a writer at lane level. A subgroup's tile is cut into pieces of
// 16 columns, of which each lane holds one.
#pragma once

#include "codegen/lanes/Lanes.h"

namespace xetune::lanes {

/// Rows of pieces.
using Pieces = std::vector<std::vector<Tile>>;

struct BlockLoad {
  /// The subgroup's tile, and the part of it that one message reads. Where
  /// block I/O cannot reach the matrix, a message must be one piece: the
  /// lowering then transposes or gathers it.
  Shape tile, message;
  int64_t pieceRows;
  /// Whether rows are interleaved into 32-bit words, as dpas wants its B.
  bool packed = false;
};

/// Elements outside the matrix read as zero, and are not stored.
Pieces loadBlocks(KernelWriter &w, const Matrix &from, const BlockLoad &how,
                  const Index &row, const Index &column);
void storeBlock(KernelWriter &w, const Tile &piece, const Matrix &to,
                const Index &row, const Index &column);

} // namespace xetune::lanes
