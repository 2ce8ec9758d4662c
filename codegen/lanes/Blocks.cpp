#include "codegen/lanes/Blocks.h"

#include "space/Error.h"

namespace xetune::lanes {

/// The operand and type of an access to `blocks` blocks of `rows` rows.
static Typed access(KernelWriter &w, const Matrix &matrix, int64_t rows,
                    int64_t blocks, const Index &row, const Index &column) {
  std::string type = cat(
      "!xegpu.tensor_desc<", rows, "x", kLanes, "x", toString(matrix.type),
      blocks > 1 ? cat(", #xegpu.block_tdesc_attr<array_length = ", blocks, ">")
                 : "",
      ">");
  std::string descriptor = w.descriptor(matrix, type);
  std::string top = w.valueOf(row);
  return {cat(descriptor, "[", top, ", ", w.valueOf(column), "]"), type};
}

Pieces loadBlocks(KernelWriter &w, const Matrix &from, const BlockLoad &how,
                  const Index &row, const Index &column) {
  if (auto reason =
          whyNotDistributable(how.tile, {.instData = how.message,
                                         .laneLayout = {1, kLanes},
                                         .laneData = {how.pieceRows, 1}}))
    throw CandidateError(Status::CompileError, *reason);
  int64_t rows = how.message[0];
  int64_t blocks = how.message[1] / kLanes;
  Pieces pieces(how.tile[0] / how.pieceRows);
  for (int64_t top = 0; top < how.tile[0]; top += rows) {
    Index y = w.add(row, top);
    for (int64_t left = 0; left < how.tile[1]; left += how.message[1]) {
      Typed at = access(w, from, rows, blocks, y, w.add(column, left));
      Tile all{"", from.type, {rows * blocks}};
      all.name = w.define(cat("xegpu.load_nd ", at.name, " <{", kCached,
                              how.packed ? ", packed" : "", "}> : ", at.type,
                              " -> ", w.vectorType(all)));
      // The blocks arrive one after another.
      for (int64_t first = 0; first < count(all); first += how.pieceRows)
        pieces[(top + first % rows) / how.pieceRows].push_back(
            slice(w, all, first, how.pieceRows));
    }
  }
  return pieces;
}

void storeBlock(KernelWriter &w, const Tile &piece, const Matrix &to,
                const Index &row, const Index &column) {
  Typed at = access(w, to, count(piece), 1, row, column);
  w.line(cat("xegpu.store_nd ", piece.name, ", ", at.name, " <{", kWriteBack,
             "}> : ", w.vectorType(piece), ", ", at.type));
}

} // namespace xetune::lanes
