// Moves a tile with scattered messages, in which each lane has an address and a
// chunk of its own. This serves any index map and any shape.
#include "codegen/kernels/tiled/TileWriter.h"

namespace xetune {

static Index offsetOf(TileWriter &t, const Operand &operand,
                      const Position &at) {
  const Tensor &tensor = operand.tensor;
  if (tensor.strides.empty() && !tensor.isPool) {
    Index offset = at.front();
    for (size_t dim = 1; dim < at.size(); ++dim)
      offset = offset * t.valueOf(operand.sizes[dim]) + at[dim];
    return offset;
  }
  Shape strides = stridesOf(tensor);
  Index offset;
  for (size_t dim = tensor.isPool; dim < at.size(); ++dim)
    offset = offset + at[dim] * strides[dim];
  // A pool may be larger than 32 bits reach.
  return tensor.isPool ? widen(at[0]) * strides[0] + offset : offset;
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

/// An element that has nothing to read reads the tensor's start.
static Tile load(TileWriter &t, const Part &part, const Operand &input,
                 const Position &position, const Condition &mask) {
  Position at = t.positionIn(input, position);
  Condition held = let("not_padding", isHeld(t, part, input, at));
  Scattering how = t.elements;
  if (!input.isRepeatedAlongRows())
    how.contiguity = t.tiling.chunk;
  Tile tile = gather(t.w, t.w.address(input.tensor), t.op.type(),
                     zeroUnless(mask & held, offsetOf(t, input, at)), how);
  return select(held, let(input.tensor.name + "_tile", tile), 0);
}

void writeScattered(TileWriter &t, const TilePlace &place) {
  Position at;
  Condition mask;
  for (size_t dim = 0; dim < t.op.rank(); ++dim) {
    at.push_back(place.origin[dim] +
                 t.coordinate(t.w.coordinates(t.tiling.wg, dim)));
    if (const auto &end = place.ends[dim])
      mask = mask & (at[dim] < *end);
  }
  let("mask", mask);
  Tiles inputs;
  for (const Operand &input : place.part.inputs)
    inputs.push_back(load(t, place.part, input, at, mask));
  Scattering how = t.elements;
  how.contiguity = t.tiling.chunk;
  Operand output = t.op.written();
  Position to = at;
  if (t.op.pool) {
    to[0] = let("pool_row", t.tableAt(at[0]));
    mask = let("is_written", mask & (to[0] < INT32_MAX));
    output.map.erase(output.map.begin());
    to = t.positionIn(output, to);
  }
  scatter(t.w, t.compute(inputs, at), t.w.address(output.tensor),
          offsetOf(t, output, to), mask, how);
}

} // namespace xetune
