#include "codegen/kernels/reduction/RowWriter.h"

namespace xetune {

using enum ElementType;
using enum RowKnob::Position;

RowWriter::RowWriter(const Kernel &kernel, const Point &p)
    : rows(kernel.problem), w(kernel.target, p[Grf]), tiling(rows, p),
      tiles{.shape = {p[Wg0], p[Wg1]},
            .layout = {rowLayout(p), "rows"},
            .contiguity = tiling.chunk},
      perRowTiles{.shape = {p[Wg0], tiling.across * kLanes},
                  .layout = {perRowLayout(p), "per_row"}},
      byLane{p[Wg0], tiling.across, p[Sg1] / p[Inst1], kLanes, tiling.chunk} {
  w.begin(kernel.problem.kernel, rows.tensors,
          {ceilDiv(rows.height, p[Wg0]), 1, 1}, tiling.across * tiling.down);
  top = let("wg_row", w.workgroupId(0) * p[Wg0]);
  if (tiling.steps == 1)
    resident = load(0);
}

Index RowWriter::startsOf(const std::string &name, const Shape &shape) {
  Index row = let("row", top + w.coordinates(shape, 0));
  if (rows.overhang(shape[0]))
    row = minimum(row, w.sizeOf(rows.height) - 1);
  const Tensor &tensor = named(rows.tensors, name);
  size_t leading = rows.shape.size() - 1;
  if (!tensor.strides.empty())
    return let(name + "_start", w.offsetOf(tensor, row, leading));
  return let("row_start",
             row * (tensor.shape.size() > leading ? tensor.shape.back() : 1));
}

Condition RowWriter::rowExists(const Shape &shape) {
  if (!rows.overhang(shape[0]))
    return {};
  return top + w.coordinates(shape, 0) < w.sizeOf(rows.height);
}

Index RowWriter::columnsOf(const Index &left, const Shape &shape) {
  return let("column", left + w.coordinates(shape, 1));
}

Tile RowWriter::read(const std::string &name, const Index &offsets,
                     const Scattering &how) {
  Tile loaded =
      gather(w, w.address(named(rows.tensors, name)), rows.dtype, offsets, how);
  return let(name + "_tile", loaded);
}

Tile RowWriter::readRows(const std::string &name, const Index &starts,
                         const Index &left, const Scattering &how) {
  Index columns = columnsOf(left, how.shape);
  if (rows.length % how.shape[1] != 0)
    columns = zeroUnless(columns < rows.length, columns);
  return read(name, starts + columns, how);
}

RowTile RowWriter::load(const Index &left) {
  RowTile tile{.left = left};
  if (rows.length % tiles.shape[1] != 0)
    tile.inside = let("inside", columnsOf(left, tiles.shape) < rows.length);
  auto rowsOf = [&](const char *name) {
    return readRows(name, startsOf(name, tiles.shape), left, tiles);
  };
  tile.stored = rowsOf("X");
  // The sum is rounded first, so that Y is the norm of S as it is stored.
  if (rows.hasResidual) {
    Tile x = convert(tile.stored, F32);
    tile.stored = convert(x + convert(rowsOf("R"), F32), rows.dtype);
  }
  tile.x = convert(tile.stored, F32);
  return tile;
}

Tiles RowWriter::pass(const Tiles &carried, const PassBody &body) {
  if (resident)
    return body(*resident, carried);
  return w.loop(
      {.name = "wg_column", .to = rows.length, .step = tiles.shape[1]}, carried,
      [&](const Index &left, const Tiles &inside) {
        return body(load(left), inside);
      });
}

Tiles RowWriter::totals(const std::vector<Term> &terms) {
  Tiles all;
  for (const Term &term : terms)
    all.push_back(resident ? resident->masked(term.of(*resident))
                           : perLane(term.how.neutral));
  if (!resident)
    all = pass(all, [&](const RowTile &tile, Tiles soFar) {
      for (auto [term, value] : llvm::zip(terms, soFar))
        value = withinLanes(term.how, tile.masked(term.of(tile)), value);
      return soFar;
    });
  for (auto [term, value] : llvm::zip(terms, all))
    value = acrossRows(term.how, value);
  return all;
}

/// Newer MLIR gives each subgroup's result to a lane, and then shuffles as if
/// their number were a power of two, unless they have a dimension of their own.
Tile RowWriter::acrossRows(const Reduction &how, Tile tile) const {
  if (Shape shape = tile.shape(); !isPowerOfTwo(tiling.across))
    tile = reshape(tile, {shape[0], tiling.across,
                          product(shape) / shape[0] / tiling.across});
  return reduceRows(how, tile);
}

Tile RowWriter::perLane(double value) {
  return splat(w.b, value, F32, {byLane[0], byLane[1], kLanes});
}

/// LLVM's main branch drops all but the first of a chunk's elements if one
/// operation reduces both dimensions. The chunks start from what folds away.
Tile RowWriter::withinLanes(const Reduction &how, const Tile &tile,
                            const Tile &soFar) {
  Tile values = reshape(tile, byLane);
  if (tiling.chunk == 1)
    return reduce(how, values, {2, 4}, soFar);
  Reduction ofChunks{.kind = how.kind,
                     .name = "chunk",
                     .neutral = how.kind == Reduction::Max ? NAN : how.neutral};
  return reduce(how, reduce(ofChunks, values, {4}), {2}, soFar);
}

Tile RowWriter::fromLanes(const Tile &values) const {
  return reshape(
      broadcast(reshape(values, {byLane[0], byLane[1], 1, kLanes, 1}), byLane),
      tiles.shape);
}

Tile RowWriter::firstOfRows() {
  return convert(read("X", startsOf("X", tiles.shape),
                      {.shape = tiles.shape, .layout = tiles.layout}),
                 F32);
}

Tile RowWriter::loadVector(const std::string &name, const RowTile &tile) {
  Scattering row = tiles;
  row.layout.name = "one_row";
  row.shape[0] = row.layout.sgData[0] = 1;
  // The registers are full of X by now.
  return convert(late(readRows(name, 0, tile.left, row)), F32);
}

Tile RowWriter::loadGamma(const RowTile &tile) {
  Tile gamma = loadVector("gamma", tile);
  return rows.gammaOffset == 0 ? gamma : gamma + rows.gammaOffset;
}

void RowWriter::store(const std::string &name, const RowTile &tile,
                      const Tile &values) {
  const Tensor &tensor = named(rows.tensors, name);
  Condition mask = rowExists(tiles.shape) & tile.inside;
  Index offsets = startsOf(name, tiles.shape) +
                  zeroUnless(tile.inside, columnsOf(tile.left, tiles.shape));
  scatter(w, isInteger(tensor.type) ? values : convert(values, tensor.type),
          w.address(tensor), offsets, let("mask", mask), tiles);
}

void RowWriter::storePerRow(const std::string &name, const Tile &values) {
  const Tensor &tensor = named(rows.tensors, name);
  const Shape &shape = perRowTiles.shape;
  Condition mask = rowExists(shape) & (w.coordinates(shape, 1) < 1);
  Index offsets = startsOf(name, shape);
  scatter(w, convert(broadcast(perRow(values), shape), tensor.type),
          w.address(tensor), offsets, let("is_first", mask), perRowTiles);
}

} // namespace xetune
