#include "codegen/kernels/tiled/TileWriter.h"

#include "codegen/kernels/Activations.h"

#include <algorithm>

namespace xetune {

/// Only the offset within a pool's entry counts, since that of the entry always
/// has 64 bits.
static int64_t bytesSpanned(const Tensor &tensor) {
  return tensor.isPool ? tensor.allStrides()[0].most * byteSize(tensor.type)
                       : tensor.byteCount().most;
}

static bool isLarge(const Tensor &tensor) {
  return bytesSpanned(tensor) / byteSize(tensor.type) > kMaxSize;
}

TileWriter::TileWriter(KernelWriter &w, const TiledKernel &kernel,
                       const Tiling &tiling)
    : w(w), kernel(kernel), op(kernel.op), tiling(tiling),
      elements{.shape = tiling.wg, .layout = {tiling.layout, "tile"}},
      needs64Bits(std::ranges::any_of(op.tensors(), isLarge)) {
  if (op.hasRunTimeSizes())
    for (int64_t i = 0; i < op.table->shape[0]; ++i)
      sizes.push_back(tableAt(i));
}

Index TileWriter::coordinate(const Index &index) const {
  return needs64Bits ? widen(index) : narrow(index);
}

// The lowering tells a matrix's alignment from these products. In 32 bits each
// is one instruction, with its sum and the element's size.
mlir::Value TileWriter::addressIn(const Tensor &tensor, const Position &at) {
  Extents sizes = tensor.allExtents();
  Extents strides = tensor.allStrides();
  Index near;
  Index far;
  for (size_t dim = at.size(); dim-- > 0;) {
    Index step = w.sizeOf(strides[dim] * byteSize(tensor.type));
    if (bytesSpanned(tensor) > INT32_MAX || (tensor.isPool && dim == 0))
      far = far + widen(at[dim]) * step;
    else if (!sizes[dim].is(1))
      near = near + narrow(at[dim]) * narrow(step);
  }
  return w.address({.name = tensor.name, .type = ElementType::I8}, far + near);
}

/// A position past the table belongs to an element that is masked off.
Index TileWriter::tableAt(const Index &position) {
  const Tensor &table = op.table.value();
  Index at = minimum(position, coordinate(w.sizeOf(table.allExtents()[0])) - 1);
  if (!at.variable || tileShape(at.variable).empty())
    return coordinate(loadIndex(w, table, at));
  return coordinate(
      toIndex(let(table.name + "_tile",
                  gather(w, w.address(table), table.type, at, elements))));
}

Index TileWriter::valueOf(const Size &size) {
  if (!size.argument)
    return coordinate(w.sizeOf(size.ranged.value_or(size.value)));
  Index given = sizes[*size.argument];
  return size.covers ? (given + (size.covers - 1)) / given : given;
}

/// Of a position below the swap's extent.
static Condition isFirstOfPair(const step::Swap &swap, const Index &at) {
  return swap.extent == 2 * swap.distance ? at < swap.distance
                                          : at / swap.distance % 2 < 1;
}

Position TileWriter::positionIn(const Operand &operand, Position at) {
  auto after = [&](size_t dim) { return at.begin() + long(dim) + 1; };
  auto take = Overloaded{
      [&](const step::Pick &s) { at = picked(at, s.dims); },
      [&](const step::Merge &s) {
        at[s.dim] = at[s.dim] * valueOf(s.inner) + at[s.dim + 1];
        at.erase(after(s.dim));
      },
      [&](const step::Split &s) {
        Index inner = valueOf(s.inner);
        Index within = at[s.dim] % inner;
        at[s.dim] = at[s.dim] / inner;
        at.insert(after(s.dim), within);
      },
      [&](const step::Shift &s) { at[s.dim].constant += s.by; },
      [&](const step::Repeat &s) { at[s.dim] = 0; },
      [&](const step::Swap &s) {
        // `rotate` swaps within a chunk.
        Index &i = at[s.dim];
        if (s.distance >= tiling.chunk)
          i = i + zeroUnless(i < s.extent,
                             coordinate(toIndex(select(isFirstOfPair(s, i),
                                                       toI32(w.b, s.distance),
                                                       -double(s.distance)))));
      },
      [&](const step::Indirect &s) { at[s.dim] = tableAt(at[s.dim]); }};
  for (const IndexStep &each : operand.map)
    std::visit(take, each);
  return at;
}

/// Whether the tiles make one box, whose shape the launch knows.
static bool hasOneGrid(const TiledOp &op) {
  return op.parts.size() == 1 && !op.output.sizes.back().argument;
}

/// For each axis of the launch, the tiles that it counts along each dimension.
/// The last two dimensions that have several get an axis each, which saves the
/// kernel their divisions.
static std::array<Extents, 3> tileCounts(const TiledOp &op,
                                         const Tiling &tiling) {
  std::array<Extents, 3> counts;
  counts.fill(Extents(op.rank()));
  Extents sizes = op.output.tensor.allExtents();
  for (size_t axis = 0, dim = op.rank(); dim-- > 0;) {
    counts[axis][dim] = ceilDiv(sizes[dim], tiling.wg[dim]);
    if (!counts[axis][dim].is(1) && axis + 1 < counts.size())
      ++axis;
  }
  return counts;
}

std::array<Extent, 3> launchGrid(const TiledOp &op, const Tiling &tiling) {
  if (!hasOneGrid(op))
    return {tiling.workgroups, 1, 1};
  auto [x, y, z] = tileCounts(op, tiling);
  return {productOf(x), productOf(y), productOf(z)};
}

Position moved(Position position, const Position &by) {
  for (size_t dim = 0; dim < position.size(); ++dim)
    position[dim] = position[dim] + by[dim];
  return position;
}

Position TileWriter::subgroupOrigin(const Position &origin) {
  const Layout &layout = tiling.layout;
  Position start =
      delinearize(coordinate(w.subgroupId()),
                  {layout.sgLayout.begin(), layout.sgLayout.end()});
  for (size_t dim = 0; dim < start.size(); ++dim)
    start[dim] = let(cat("sg_offset", dim), start[dim] * layout.sgData[dim]);
  return moved(origin, start);
}

TilePlace TileWriter::placeOf(const Part &part, const PartGrid &grid,
                              const Position &tile) {
  TilePlace place{.part = part, .origin = tile};
  place.ends.resize(op.rank());
  for (size_t dim = 0; dim < op.rank(); ++dim) {
    place.origin[dim] =
        let(cat("wg_offset", dim), place.origin[dim] * tiling.wg[dim]) +
        grid.origin[dim];
    if (tiling.wg[dim] == 1)
      continue;
    if (const Size &size = op.output.sizes[dim]; size.argument || size.ranged)
      place.ends[dim] = valueOf(size);
    else if ((part.box.end(dim) - grid.origin[dim]) % tiling.wg[dim] != 0)
      place.ends[dim] = part.box.end(dim);
  }
  return place;
}

void TileWriter::forOwnTile(
    const std::function<void(const TilePlace &)> &writeTile) {
  if (hasOneGrid(op)) {
    Position tile(op.rank());
    for (int axis = 0; const Extents &along : tileCounts(op, tiling)) {
      Position counts;
      for (const Extent &count : along)
        counts.push_back(let("tiles", coordinate(w.sizeOf(count))));
      tile =
          moved(tile, delinearize(coordinate(w.workgroupId(axis++)), counts));
    }
    return writeTile(placeOf(op.parts.front(), tiling.grids.front(), tile));
  }
  Index id = w.workgroupId(0);
  if (op.output.sizes.back().argument) {
    // How many tiles there are depends on sizes that the launch need not know.
    Position counts;
    Index total = 1;
    for (const Size &size : op.output.sizes) {
      int64_t tile = tiling.wg[counts.size()];
      counts.push_back(let("tiles", (valueOf(size) + (tile - 1)) / tile));
      total = total * counts.back();
    }
    w.loop({.name = "tile", .from = id, .to = total, .step = tiling.workgroups},
           {}, [&](const Index &number, Tiles nothing) {
             writeTile(placeOf(op.parts.front(), tiling.grids.front(),
                               delinearize(coordinate(number), counts)));
             return nothing;
           });
    return;
  }
  for (auto [part, grid] : llvm::zip(op.parts, tiling.grids)) {
    Index number = coordinate(id) - grid.firstWorkgroup;
    w.when(let("in_part", number < product(grid.counts)), [&] {
      writeTile(placeOf(
          part, grid,
          delinearize(number, {grid.counts.begin(), grid.counts.end()})));
    });
  }
}

/// Swaps the two elements of each pair along the last dimension.
static Tile swapPairs(const Tile &tile, const Condition &isFirst) {
  Shape shape = tile.shape();
  Tile pairs = reshape(tile, {product(shape) / 2, 2});
  auto both = [&](int64_t which) {
    return reshape(broadcast(sliceOf(pairs, 1, which, 1), pairs.shape()),
                   shape);
  };
  return select(isFirst, both(1), both(0));
}

/// The inputs are X, X with its pairs swapped, cos and sin. The first of a pair
/// subtracts its partner.
Tile TileWriter::rotate(const Tiles &inputs, const Position &at) {
  const auto &swap =
      std::get<step::Swap>(op.parts.front().inputs[1].map.front());
  const Index &position = at[swap.dim];
  Tile partners = inputs[1];
  Condition isFirst = isFirstOfPair(swap, position);
  if (swap.distance < tiling.chunk) {
    isFirst = w.coordinates(tiling.wg, swap.dim) % 2 < 1;
    partners = swapPairs(partners, isFirst);
  }
  Tile turned = fma(inputs[0], inputs[2],
                    select(isFirst, -partners, partners) * inputs[3]);
  return select(swap.extent < op.output.tensor.shape.back()
                    ? position < swap.extent
                    : Condition(),
                turned, inputs[0]);
}

/// Computes in 32 bits, and rounds the result once.
Tile TileWriter::compute(Tiles inputs, const Position &at) {
  if (op.body == Body::Copy)
    return inputs.front();
  for (Tile &input : inputs)
    input = convert(input, ElementType::F32);
  if (op.body == Body::Rotate)
    return convert(rotate(inputs, at), op.type());
  static const std::map<Body, decltype(&relu)> activations = {
      {Body::Relu, relu},
      {Body::Gelu, gelu},
      {Body::Silu, silu},
      {Body::SiluMul, silu}};
  if (activations.contains(op.body))
    inputs[0] = activations.at(op.body)(inputs[0]);
  if (inputs.size() > 1)
    inputs[0] =
        op.body == Body::Add ? inputs[0] + inputs[1] : inputs[0] * inputs[1];
  return convert(inputs[0], op.type());
}

} // namespace xetune
