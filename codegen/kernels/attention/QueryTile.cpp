// The grid of a ragged batch cannot depend on its offsets. So the tiles of all
// sequences are numbered in one row, and each workgroup searches for its own
// sequence. See `firstTileOf`.
#include "codegen/kernels/attention/QueryTile.h"

namespace xetune {

using enum AttentionTiling::Knob;

/// The last sequence whose first tile is at most `tile`.
static Index sequenceOf(KernelWriter &w, const Attention &attention,
                        const Index &tile, int64_t height) {
  const Tensor &offsets = named(attention.tensors, "query_offsets");
  // It is among `count` sequences from `first` on.
  auto halve = [&](const Tiles &carried) {
    Index first = narrow(toIndex(carried[0]));
    Index count = narrow(toIndex(carried[1]));
    Index half = count / 2;
    Index middle = first + half;
    Index start = narrow(loadIndex(w, offsets, middle));
    return Tiles{let("first", select(tile < firstTileOf(start, middle, height),
                                     carried[0], toI32(w.b, middle))),
                 let("count", toI32(w.b, count - half))};
  };
  Tiles found = w.repeat(
      {toI32(w.b, 0), toI32(w.b, w.sizeOf(attention.sequences))},
      [](const Tiles &carried) { return 1 < narrow(toIndex(carried[1])); },
      halve);
  return let("sequence", toIndex(found[0]));
}

QueryTile::QueryTile(KernelWriter &w, const Attention &attention,
                     const Point &p)
    : sequence(w.workgroupId(2)), matrix(w.workgroupId(1)),
      queryEnd(w.sizeOf(attention.queries)) {
  Index tiles = w.sizeOf(AttentionTiling(attention, p).gridTiles);
  Position id =
      delinearize(w.workgroupId(0), {p[SplitKv], tiles, attention.slices()});
  split = let("split", id[0]);
  slice = let("slice", id[2]);
  // The last queries come first, since under a causal mask they take longest.
  Index tile = tiles - 1 - id[1];
  if (attention.isRagged) {
    const Tensor &offsets = named(attention.tensors, "query_offsets");
    tile = let("tile", narrow(tile));
    sequence = sequenceOf(w, attention, tile, p[Wg0]);
    Index start = narrow(loadIndex(w, offsets, sequence));
    queryEnd = let("query_end",
                   widen(minimum(narrow(loadIndex(w, offsets, sequence + 1)),
                                 narrow(queryEnd))));
    workgroupRow = let(
        "wg_row",
        widen(start +
              (tile - firstTileOf(start, narrow(sequence), p[Wg0])) * p[Wg0]));
  } else {
    workgroupRow = let("wg_row", tile * p[Wg0]);
  }
  row = workgroupRow;
  if (!p[Online])
    row =
        let("sg_row",
            row + w.subgroupOffsets({p[Wg0], attention.width},
                                    attentionLayouts(attention, p).at("O"))[0]);
  if (attention.isRagged)
    hasQueries = let("has_queries", narrow(p[ShareKv] ? workgroupRow : row) <
                                        narrow(queryEnd));
}

} // namespace xetune
