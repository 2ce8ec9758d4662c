// Which messages can move the tiles of an operation. This follows from the
// index maps alone, before any config.
#pragma once

#include "space/tiled/TiledOp.h"

namespace xetune {

/// A block store has at most this many rows.
constexpr int64_t kMaxStoredRows = 8;

/// The numbers of neighbouring elements that a lane can move at once.
const Shape &chunkSizes();

/// The matrices of an operand that the output's last two dimensions run over.
struct Plane {
  size_t rowDim;
  Shape shape, strides;
};

/// The output's matrices end where the part does. Needs `Messages::blocks()`.
Plane planeOf(const TiledOp &op, const Part &part, const Operand &operand);

struct Messages {
  Messages(const TiledOp &op, const Architecture &architecture);

  const Architecture &architecture;

  /// Why block messages cannot be used. Empty if they can.
  std::string whyNoBlocks;
  bool blocks() const { return whyNoBlocks.empty(); }
  /// For rows and columns, the inner tile that a block must not cross, or 0.
  Shape periods = {0, 0};

  /// Along the last dimension, the output's elements come in runs of a multiple
  /// of `length` that are neighbours in `tensor`, and start at a multiple of
  /// it.
  struct Run {
    std::string tensor;
    int64_t length;
  };
  std::vector<Run> runs;
  /// The chunks that break no rule, the widest first.
  Shape chunks;
};

} // namespace xetune
