#include "codegen/tiled/TileWriter.h"

#include "codegen/Activations.h"
#include "codegen/lanes/Lanes.h"

#include <algorithm>

namespace xetune {

static bool needs64Bits(const TiledOp &op) {
  return std::ranges::any_of(op.tensors(), [](const Tensor &tensor) {
    return product(tensor.shape) > kMaxSize;
  });
}

TileWriter::TileWriter(KernelWriter &w, const TiledKernel &kernel,
                       const Tiling &tiling)
    : w(w), kernel(kernel), op(kernel.op), tiling(tiling),
      n(w, needs64Bits(op)) {
  if (op.hasRunTimeSizes())
    for (int64_t i = 0; i < op.table->shape[0]; ++i)
      tableAt(i);
}

std::string TileWriter::addressOf(const Tensor &tensor, const Integer &offset) {
  return w.address(tensor, n.toIndex(offset));
}

/// A position past the table belongs to a lane that is masked off.
Integer TileWriter::tableAt(const Integer &position) {
  auto [entry, isNew] = entries.try_emplace(position);
  if (isNew) {
    const Tensor &table = op.table.value();
    std::string address = addressOf(table, n.min(position, table.shape[0] - 1));
    entry->second =
        n.fromI32(lanes::loadChunk(w, address, table.type, 0, 1).name);
  }
  return entry->second;
}

Integer TileWriter::valueOf(const Size &size) {
  if (!size.argument)
    return size.value;
  Integer given = tableAt(*size.argument);
  return size.covers ? n.div(n.add(given, size.covers - 1), given) : given;
}

Position TileWriter::positionIn(const Operand &operand, Position at) {
  auto after = [&](size_t dim) { return at.begin() + long(dim) + 1; };
  auto take = Overloaded{
      [&](const step::Pick &s) { at = picked(at, s.dims); },
      [&](const step::Merge &s) {
        at[s.dim] = n.add(n.mul(at[s.dim], valueOf(s.inner)), at[s.dim + 1]);
        at.erase(after(s.dim));
      },
      [&](const step::Split &s) {
        Integer inner = valueOf(s.inner);
        Integer within = n.rem(at[s.dim], inner);
        at[s.dim] = n.div(at[s.dim], inner);
        at.insert(after(s.dim), within);
      },
      [&](const step::Shift &s) { at[s.dim].constant += s.by; },
      [&](const step::Indirect &s) { at[s.dim] = tableAt(at[s.dim]); }};
  for (const IndexStep &each : operand.map)
    std::visit(take, each);
  return at;
}

Position TileWriter::moved(Position position, const Position &by) {
  for (size_t dim = 0; dim < position.size(); ++dim)
    position[dim] = n.add(position[dim], by[dim]);
  return position;
}

Position TileWriter::subgroupOrigin(const Position &origin) {
  const Layout &layout = tiling.layout;
  Position start =
      n.delinearize(n.fromIndex(Index(w.define("gpu.subgroup_id : index"))),
                    {layout.sgLayout.begin(), layout.sgLayout.end()});
  for (size_t dim = 0; dim < start.size(); ++dim)
    start[dim] = n.mul(start[dim], layout.sgData[dim]);
  return moved(origin, start);
}

TilePlace TileWriter::placeOf(const Part &part, const PartGrid &grid,
                              const Integer &number, const Position &counts) {
  TilePlace place{part, n.delinearize(number, counts)};
  place.ends.resize(op.rank());
  for (size_t dim = 0; dim < op.rank(); ++dim) {
    place.origin[dim] =
        n.add(n.mul(place.origin[dim], tiling.wg[dim]), grid.origin[dim]);
    if (op.output.sizes[dim].argument)
      place.ends[dim] = valueOf(op.output.sizes[dim]);
    else if ((part.box.end(dim) - grid.origin[dim]) % tiling.wg[dim] != 0)
      place.ends[dim] = part.box.end(dim);
  }
  return place;
}

void TileWriter::forOwnTile(
    const std::function<void(const TilePlace &)> &writeTile) {
  Index id = w.workgroupId(0);
  if (op.output.sizes.back().argument) {
    // How many tiles there are depends on sizes that the launch need not know.
    Position counts;
    Integer total = 1;
    for (const Size &size : op.output.sizes) {
      int64_t tile = tiling.wg[counts.size()];
      counts.push_back(n.div(n.add(valueOf(size), tile - 1), tile));
      total = n.mul(total, counts.back());
    }
    w.repeat(id, n.toIndex(total), tiling.workgroups, [&](const Index &number) {
      writeTile(placeOf(op.parts.front(), tiling.grids.front(),
                        n.fromIndex(number), counts));
    });
    return;
  }
  Integer workgroup = n.fromIndex(id);
  for (size_t i = 0; i < op.parts.size(); ++i) {
    const PartGrid &grid = tiling.grids[i];
    Integer number = n.add(workgroup, -grid.firstWorkgroup);
    n.when(op.parts.size() > 1 ? n.less(number, product(grid.counts)) : "",
           [&] {
             writeTile(placeOf(op.parts[i], grid, number,
                               {grid.counts.begin(), grid.counts.end()}));
           });
  }
}

/// In 32 bits, and rounded once.
Tile TileWriter::compute(std::vector<Tile> inputs) {
  if (op.body == Body::Copy)
    return inputs.front();
  for (Tile &input : inputs)
    input = w.convert(input, ElementType::F32);
  static const std::map<Body, decltype(&relu)> activations = {
      {Body::Relu, relu}, {Body::Gelu, gelu}, {Body::Silu, silu}};
  Tile result =
      inputs.size() == 1
          ? activations.at(op.body)(w, inputs.front())
          : w.apply(op.body == Body::Add ? "arith.addf" : "arith.mulf", inputs);
  return w.convert(result, op.type());
}

} // namespace xetune
