// Moves a tile with scattered messages, in which each lane has an address and a
// chunk of its own. This serves any index map and any shape.
#include "codegen/kernels/Lanes.h"
#include "codegen/kernels/tiled/TileWriter.h"

namespace xetune {
namespace {

/// One lane's part in one message.
struct LaneShare {
  Position at;
  Condition mask;
  std::vector<Tile> inputs;
};

} // namespace

static Index offsetOf(TileWriter &t, const Operand &operand,
                      const Position &at) {
  Index offset = at.front();
  for (size_t dim = 1; dim < at.size(); ++dim)
    offset = offset * t.valueOf(operand.sizes[dim]) + at[dim];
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
      held = held & (at[dim] < t.valueOf(operand.sizes[dim]));
  return held;
}

/// A masked load would be a branch, which the next load would wait behind. So a
/// lane that has nothing to read reads the tensor's start.
static Tile loadChunk(TileWriter &t, const Part &part, const Operand &input,
                      const LaneShare &access) {
  Position at = t.positionIn(input, access.at);
  Condition held = t.w.let("not_padding", isHeld(t, part, input, at));
  std::string address = t.w.address(
      input.tensor, zeroUnless(access.mask & held, offsetOf(t, input, at)));
  // A copy moves whole words where it can, and never looks at them as numbers.
  int64_t bytes = t.tiling.chunk * byteSize(t.op.type());
  Tile value =
      t.op.body == Body::Copy && bytes % 4 == 0
          ? lanes::loadChunk(t.w, address, ElementType::I32, 0, bytes / 4)
          : lanes::loadChunk(t.w, address, t.op.type(), 0,
                             input.isRepeatedAlongRows() ? 1 : t.tiling.chunk);
  t.w.let(input.tensor.name + "_chunk", value);
  if (held.always())
    return value;
  return t.w.select(held, value, t.w.splatLike(0, value));
}

void writeScattered(TileWriter &t, const TilePlace &place) {
  const Layout &layout = t.tiling.layout;
  Index lane = t.coordinate(t.w.laneId());
  int64_t used = product(layout.laneLayout);
  Condition active =
      used < kLanes ? t.w.let("active", lane < used) : Condition();
  Position own =
      delinearize(lane, {layout.laneLayout.begin(), layout.laneLayout.end()});
  own.back() = own.back() * t.tiling.chunk;
  own = moved(t.subgroupOrigin(place.origin), own);

  // All loads come first, so that they are in flight together.
  std::vector<LaneShare> accesses;
  forEachTile(layout.sgData, layout.instData, [&](const Shape &offset) {
    LaneShare access{.at = moved(own, {offset.begin(), offset.end()}),
                     .mask = active};
    for (size_t dim = 0; dim < offset.size(); ++dim)
      if (const auto &end = place.ends[dim])
        access.mask = access.mask & (access.at[dim] < *end);
    access.mask = t.w.let("mask", access.mask);
    for (const Operand &input : place.part.inputs)
      access.inputs.push_back(loadChunk(t, place.part, input, access));
    accesses.push_back(std::move(access));
  });
  const Operand &output = t.op.output;
  for (const LaneShare &access : accesses) {
    Tile value = t.compute(access.inputs, access.at);
    std::string address =
        t.w.address(output.tensor, offsetOf(t, output, access.at));
    lanes::storeChunk(t.w, value, address, 0, access.mask);
  }
}

} // namespace xetune
