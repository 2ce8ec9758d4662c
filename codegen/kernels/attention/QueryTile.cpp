// The grid of a ragged batch cannot depend on its offsets. So the tiles of all
// sequences are numbered in one row, and each workgroup searches for its own
// sequence. See `firstTileOf`.
#include "codegen/kernels/attention/QueryTile.h"

#include <bit>

namespace xetune {

using enum AttentionTiling::Knob;

/// The last sequence whose first tile is at most `tile`.
static Index sequenceOf(KernelWriter &w, const Attention &attention,
                        const Index &tile, int64_t height) {
  const Tensor &offsets = named(attention.tensors, "query_offsets");
  Index last = narrow(w.sizeOf(attention.sequences)) - 1;
  Index found;
  for (auto step =
           int64_t(std::bit_floor(uint64_t(attention.sequences.most - 1)));
       step > 0; step /= 2) {
    Index tried = minimum(found + step, last);
    Index first =
        firstTileOf(narrow(loadIndex(w, offsets, tried)), tried, height);
    found = narrow(
        toIndex(select(tile < first, toI32(w.b, found), toI32(w.b, tried))));
  }
  return let("sequence", widen(found));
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
    row = let(
        "wg_row",
        widen(start +
              (tile - firstTileOf(start, narrow(sequence), p[Wg0])) * p[Wg0]));
  } else {
    row = let("wg_row", tile * p[Wg0]);
  }
  if (!p[Online])
    row =
        let("sg_row",
            row + w.subgroupOffsets({p[Wg0], attention.width},
                                    attentionLayouts(attention, p).at("O"))[0]);
  if (attention.isRagged)
    hasQueries = let("has_queries", narrow(row) < narrow(queryEnd));
}

} // namespace xetune
