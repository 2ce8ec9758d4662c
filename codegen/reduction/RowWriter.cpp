#include "codegen/reduction/RowWriter.h"

namespace xetune {

using enum RowKnob::Position;

RowWriter::RowWriter(const Kernel &kernel, const Point &p)
    : rows(kernel.problem), tiling(rows, p),
      w(kernel.problem.kernel, rows.tensors(), {tiling.workgroups, 1, 1},
        tiling.across * tiling.down, KernelWriter::Level::Lane),
      target(kernel.target), p(p),
      corner(w.subgroupStart({p[Wg0], p[Wg1]}, rowLayout(p))) {
  for (const Tensor &tensor : rows.tensors())
    addresses.push_back(w.address(tensor));
  Index top = w.add(w.mul(w.workgroupId(0), p[Wg0]), corner[0]);
  bool overhangs = rows.count % p[Wg0] != 0;
  for (int64_t i = 0; i < p[Sg0]; ++i) {
    Index row = w.add(top, i);
    rowInside.push_back(overhangs ? w.compare("ult", row, rows.count)
                                  : w.define("arith.constant true"));
    starts.push_back(w.mul(
        overhangs ? w.arith("minui", row, rows.count - 1) : row, rows.length));
  }
  if (tiling.steps == 1)
    resident = load(0);
}

Tile RowWriter::read(size_t argument, const Index &offset, int64_t size) {
  return w.convert(
      lanes::loadChunk(w, addresses[argument], rows.dtype, offset, size),
      ElementType::F32);
}

RowTile RowWriter::load(const Index &column) {
  int64_t width = p[Inst1];
  // What is left of the row for the last subgroup's last tile. Only the chunks
  // that reach beyond it need a mask.
  int64_t unmasked = rows.length - (tiling.steps * p[Wg1] - p[Sg1]);
  Index first = w.add(column, corner[1]);
  first = w.add(first, w.mul(lanes::id(w), tiling.chunk));
  RowTile tile;
  for (int64_t left = 0; left < p[Sg1]; left += width) {
    RowTile::Chunk chunk{w.add(first, left)};
    if (left + width > unmasked) {
      chunk.inside = {w.compare("ult", chunk.column, rows.length), "i1"};
      chunk.column =
          w.arith(cat("select ", chunk.inside->name, ","), chunk.column, 0);
    }
    tile.chunks.push_back(chunk);
  }
  for (const Index &start : starts) {
    std::vector<Tile> &row = tile.x.emplace_back();
    for (const RowTile::Chunk &chunk : tile.chunks)
      row.push_back(read(0, w.add(start, chunk.column), tiling.chunk));
  }
  return tile;
}

std::vector<Tile> RowWriter::pass(const std::vector<Tile> &carried,
                                  const PassBody &body) {
  if (resident)
    return body(*resident, carried);
  return w.loop(0, rows.length, p[Wg1], carried,
                [&](const Index &column, const std::vector<Tile> &inside) {
                  return body(load(column), inside);
                });
}

Tile RowWriter::masked(const RowTile::Chunk &chunk, const Tile &value,
                       double filler) {
  if (!chunk.inside)
    return value;
  return lanes::select(w, *chunk.inside, value, w.splatLike(filler, value));
}

RowTotals RowWriter::acrossRow(const lanes::Reduction &how, PerRow values) {
  for (Tile &value : values)
    value = lanes::acrossLanes(w, how, value);
  if (tiling.across > 1)
    return acrossSubgroups(how, values);
  return [values] { return values; };
}

// Each call has a buffer of its own, so that one barrier is enough.
RowTotals RowWriter::acrossSubgroups(const lanes::Reduction &how,
                                     const PerRow &values) {
  std::string type = cat("memref<", p[Wg0] * tiling.across, "xf32, 3>");
  std::string shared = w.define("memref.alloca() : " + type);
  auto slot = [=, this](size_t row, const Index &subgroup) {
    Index at =
        w.add(w.mul(w.add(corner[0], int64_t(row)), tiling.across), subgroup);
    return cat(shared, "[", w.valueOf(at), "] : ", type);
  };
  Index own = w.arith("divui", corner[1], p[Sg1]);
  Index lane = lanes::id(w);
  w.when(w.compare("eq", lane, 0), [&] {
    for (size_t row = 0; row < values.size(); ++row)
      w.line(cat("memref.store ", values[row].name, ", ", slot(row, own)));
  });
  w.line("gpu.barrier");

  return [=, this] {
    PerRow totals(height());
    for (size_t row = 0; row < height(); ++row) {
      std::vector<Tile> parts;
      for (int64_t first = 0; first < tiling.across; first += kLanes) {
        Index other = w.add(lane, first);
        Tile part{
            w.define("memref.load " +
                     slot(row, w.arith("minui", other, tiling.across - 1))),
            ElementType::F32};
        Typed exists{w.compare("ult", other, tiling.across), "i1"};
        parts.push_back(
            lanes::select(w, exists, part, lanes::scalar(w, how.neutral)));
      }
      totals[row] = lanes::acrossLanes(w, how, lanes::combine(w, how, parts));
    }
    return totals;
  };
}

Tile RowWriter::firstOfRow(size_t row) { return read(0, starts[row], 1); }

Tile RowWriter::loadVector(size_t argument, const RowTile::Chunk &chunk) {
  return read(argument, chunk.column, tiling.chunk);
}

void RowWriter::store(size_t row, const RowTile::Chunk &chunk, const Tile &y) {
  std::string mask = rowInside[row];
  if (chunk.inside)
    mask =
        w.define(cat("arith.andi ", mask, ", ", chunk.inside->name, " : i1"));
  Tile rounded = w.convert(y, rows.dtype);
  lanes::storeChunk(w, rounded, addresses.back(),
                    w.add(starts[row], chunk.column), mask);
}

KernelSource RowWriter::finish() const {
  return KernelWriter::finish({&w}, target, p[Grf]);
}

} // namespace xetune
