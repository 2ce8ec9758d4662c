// Moves a tile with scattered messages, in which each lane has an address and a
// chunk of its own. This serves any index map and any shape.
#include "codegen/tiled/TileWriter.h"

namespace xetune {
namespace {

/// One lane's part in one message.
struct LaneShare {
  Position at;
  Condition mask;
  std::vector<Tile> inputs;
};

} // namespace

/// A copy moves whole words, and never looks at them as numbers.
static Tile chunkType(const TileWriter &t) {
  ElementType type = t.op.type();
  int64_t count = t.tiling.chunk;
  if (t.op.body == Body::Copy && count * byteSize(type) % 4 == 0) {
    count = count * byteSize(type) / 4;
    type = ElementType::I32;
  }
  return {"", type, count > 1 ? Shape{count} : Shape{}};
}

static Integer offsetOf(TileWriter &t, const Operand &operand,
                        const Position &at) {
  Integer offset = at.front();
  for (size_t dim = 1; dim < at.size(); ++dim)
    offset = t.n.add(t.n.mul(offset, t.valueOf(operand.sizes[dim])), at[dim]);
  return offset;
}

/// Whether a position that is inside the part is inside the operand as well.
static Condition isHeld(TileWriter &t, const Part &part, const Operand &operand,
                        const Position &at) {
  Box reached = propagate(operand.map, part.box).box;
  // Tiles of another size than the problem's may need padding anywhere.
  bool mayGrow = t.op.output.sizes.back().argument.has_value();
  Condition held;
  for (size_t dim = 0; dim < at.size(); ++dim)
    if (mayGrow || overhangs(reached, operand.tensor.shape, dim))
      held = t.n.both(held, t.n.less(at[dim], t.valueOf(operand.sizes[dim])));
  return held;
}

/// A masked load would be a branch, which the next load would wait behind. So a
/// lane that has nothing to read reads the tensor's start.
static Tile loadChunk(TileWriter &t, const Part &part, const Operand &input,
                      const LaneShare &access) {
  Position at = t.positionIn(input, access.at);
  Condition held = isHeld(t, part, input, at);
  Condition reads = t.n.both(access.mask, held);
  Tile value = chunkType(t);
  std::string type = t.w.vectorType(value);
  value.name =
      t.gather(input.tensor, t.n.zeroUnless(reads, offsetOf(t, input, at)),
               product(value.shape), type);
  if (!held.empty())
    value.name = t.w.define(cat("arith.select ", held, ", ", value.name, ", ",
                                t.w.splatLike(0, value).name, " : ", type));
  return value;
}

void writeScattered(TileWriter &t, const TilePlace &place) {
  const Layout &layout = t.tiling.layout;
  Integer lane = t.n.fromIndex(Index(t.w.define("gpu.lane_id")));
  int64_t lanes = product(layout.laneLayout);
  Condition active = lanes < kLanes ? t.n.less(lane, lanes) : "";
  Position own = t.n.delinearize(
      lane, {layout.laneLayout.begin(), layout.laneLayout.end()});
  own.back() = t.n.mul(own.back(), t.tiling.chunk);
  own = t.moved(t.subgroupOrigin(place.origin), own);

  // All loads come first, so that they are in flight together.
  std::vector<LaneShare> accesses;
  forEachTile(layout.sgData, layout.instData, [&](const Shape &offset) {
    LaneShare access{t.moved(own, {offset.begin(), offset.end()}), active};
    for (size_t dim = 0; dim < offset.size(); ++dim)
      if (const auto &end = place.ends[dim])
        access.mask = t.n.both(access.mask, t.n.less(access.at[dim], *end));
    for (const Operand &input : place.part.inputs)
      access.inputs.push_back(loadChunk(t, place.part, input, access));
    accesses.push_back(std::move(access));
  });
  const Operand &output = t.op.output;
  for (const LaneShare &access : accesses) {
    Tile value = t.compute(access.inputs);
    t.scatter({value.name, t.w.vectorType(value)}, output.tensor,
              offsetOf(t, output, access.at), product(value.shape),
              access.mask);
  }
}

} // namespace xetune
