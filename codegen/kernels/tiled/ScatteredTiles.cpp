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

namespace {

class ScatteredTile {
public:
  ScatteredTile(TileWriter &t, const TilePlace &place) : t(t), place(place) {
    for (size_t dim = 0; dim < t.op.rank(); ++dim) {
      within.push_back(t.coordinate(t.w.coordinates(t.tiling.wg, dim)));
      position.push_back(place.origin[dim] + within[dim]);
      if (const auto &end = place.ends[dim])
        mask = mask & (position[dim] < *end);
    }
    let("mask", mask);
  }

  Tile load(const Operand &input) const;
  void store(const Tiles &inputs) const;

private:
  /// Takes what the whole tile shares out of a position in an operand, and
  /// returns it. That goes into the messages' address. Tensors whose strides
  /// differ only there then share the elements' offsets, which cost more to
  /// compute.
  Position takeShared(Position &at) const;

  TileWriter &t;
  const TilePlace &place;
  /// Of each element, in the tile and in the output.
  Position within, position;
  Condition mask;
};

} // namespace

Position ScatteredTile::takeShared(Position &at) const {
  Position shared(at.size());
  if (t.op.hasRunTimeSizes())
    return shared;
  for (auto [own, common] : llvm::zip(at, shared))
    if (own.variable && tileShape(own.variable).empty())
      std::swap(own, common);
  // The origin is worth a sum of its own only if none of it stays behind.
  if (t.op.parts.size() > 1 || llvm::any_of(at, [&](const Index &own) {
        return own.variable && !llvm::is_contained(position, own);
      }))
    return shared;
  for (auto [own, common] : llvm::zip(at, shared))
    if (own.variable) {
      size_t dim = llvm::find(position, own) - position.begin();
      own = within[dim];
      common = place.origin[dim];
    }
  return shared;
}

/// An element that has nothing to read reads one that exists.
Tile ScatteredTile::load(const Operand &input) const {
  Position whole = t.positionIn(input, position);
  Position at = whole;
  Position shared = takeShared(at);
  Box reached = propagate(input.map, place.part.box).box;
  // Tiles of another size than the problem's may need padding anywhere.
  bool mayGrow = t.op.output.sizes.back().argument.has_value();
  Condition held;
  for (size_t dim = 0; dim < at.size(); ++dim) {
    if (!mayGrow && !overhangs(reached, input.tensor.shape, dim))
      continue;
    Index size = t.valueOf(input.sizes[dim]);
    held = held & (whole[dim] < size);
    if (shared[dim].variable)
      shared[dim] = zeroUnless(shared[dim] < size, shared[dim]);
  }
  let("not_padding", held);
  Scattering how = t.elements;
  if (!input.isRepeatedAlongRows())
    how.contiguity = t.tiling.chunk;
  Tile tile = gather(t.w, t.addressIn(input.tensor, shared), t.op.type(),
                     zeroUnless(mask & held, offsetOf(t, input, at)), how);
  return select(held, let(input.tensor.name + "_tile", tile), 0);
}

void ScatteredTile::store(const Tiles &inputs) const {
  Scattering how = t.elements;
  how.contiguity = t.tiling.chunk;
  Operand output = t.op.written();
  Position to = position;
  Condition isWritten = mask;
  if (t.op.pool) {
    to[0] = let("pool_row", t.tableAt(position[0]));
    isWritten = let("is_written", mask & (to[0] < INT32_MAX));
    output.map.erase(output.map.begin());
    to = t.positionIn(output, to);
  }
  mlir::Value address = t.addressIn(output.tensor, takeShared(to));
  scatter(t.w, t.compute(inputs, position), address, offsetOf(t, output, to),
          isWritten, how);
}

void writeScattered(TileWriter &t, const TilePlace &place) {
  ScatteredTile tile(t, place);
  Tiles inputs;
  for (const Operand &input : place.part.inputs)
    inputs.push_back(tile.load(input));
  tile.store(inputs);
}

} // namespace xetune
