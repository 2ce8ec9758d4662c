// Moves a tile with scattered messages, in which each lane has an address and a
// chunk of its own. This serves any index map and any shape.
#include "codegen/lanes/Lanes.h"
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
  std::string address =
      t.addressOf(input.tensor, t.n.zeroUnless(reads, offsetOf(t, input, at)));
  // A copy moves whole words where it can, and never looks at them as numbers.
  int64_t bytes = t.tiling.chunk * byteSize(t.op.type());
  Tile value =
      t.op.body == Body::Copy && bytes % 4 == 0
          ? lanes::loadChunk(t.w, address, ElementType::I32, 0, bytes / 4)
          : lanes::loadChunk(t.w, address, t.op.type(), 0, t.tiling.chunk);
  if (held.empty())
    return value;
  return lanes::select(t.w, {held, "i1"}, value, t.w.splatLike(0, value));
}

void writeScattered(TileWriter &t, const TilePlace &place) {
  const Layout &layout = t.tiling.layout;
  Integer lane = t.n.fromIndex(lanes::id(t.w));
  int64_t used = product(layout.laneLayout);
  Condition active = used < kLanes ? t.n.less(lane, used) : "";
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
    std::string address =
        t.addressOf(output.tensor, offsetOf(t, output, access.at));
    lanes::storeChunk(t.w, value, address, 0,
                      access.mask.empty() ? t.w.define("arith.constant true")
                                          : access.mask);
  }
}

} // namespace xetune
