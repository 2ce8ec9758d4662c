#include "codegen/kernels/reduction/RowWriter.h"

namespace xetune {

using enum RowKnob::Position;

RowWriter::RowWriter(const Kernel &kernel, const Point &p)
    : rows(kernel.problem), tiling(rows, p),
      w(kernel.problem.kernel, rows.tensors(),
        {ceilDiv(rows.height, p[Wg0]), 1, 1}, tiling.across * tiling.down,
        kernel.isLaneLevel(p) ? KernelLevel::Lane : KernelLevel::Workgroup),
      target(kernel.target), p(p) {
  if (w.level == KernelLevel::Lane) {
    corner = w.subgroupOffsets({p[Wg0], p[Wg1]}, rowLayout(p));
    corner = {w.let("sg_row", corner[0]), w.let("sg_column", corner[1])};
  }
  for (const Tensor &tensor : rows.tensors())
    addresses.push_back(w.address(tensor));
  if (w.level == KernelLevel::Lane)
    findRows();
  else
    whole.emplace(w, rows, p);
  if (tiling.steps == 1)
    resident = load(0);
}

void RowWriter::findRows() {
  Index top = w.workgroupId(0) * p[Wg0] + corner[0];
  bool overhangs = rows.overhang(p[Wg0]);
  Index count = w.sizeOf(rows.height);
  for (int64_t i = 0; i < p[Sg0]; ++i) {
    Index row = w.let("row", top + i);
    rowInside.push_back(overhangs ? w.let("row_inside", row < count)
                                  : Condition());
    if (overhangs)
      row = minimum(row, count - 1);
    starts.push_back(w.let("row_start", row * rows.length));
  }
}

Tile RowWriter::perLane(double value) {
  return w.splat(value, ElementType::F32, whole ? whole->shape : Shape{});
}

Tile RowWriter::withinLane(const lanes::Reduction &how,
                           const std::vector<Tile> &chunks) {
  return whole ? chunks.front() : lanes::withinLane(w, how, chunks);
}

Tile RowWriter::read(size_t argument, const Index &offset, int64_t size) {
  return widened(argument, lanes::loadChunk(w, addresses[argument], rows.dtype,
                                            offset, size));
}

Tile RowWriter::widened(size_t argument, const Tile &chunk) {
  return w.convert(w.let(rows.tensors()[argument].name + "_chunk", chunk),
                   ElementType::F32);
}

/// The sum is rounded first, so that Y is the norm of S as it is stored.
Tile RowWriter::withResidual(const std::function<Tile(size_t)> &read) {
  Tile x = read(0);
  return rows.hasResidual ? w.convert(w.convert(w.sum(x, read(2)), rows.dtype),
                                      ElementType::F32)
                          : x;
}

RowTile RowWriter::load(const Index &column) {
  if (whole)
    return {.chunks = {{.column = column, .inside = whole->inside(column)}},
            .x = {{withResidual([&](size_t argument) {
              return widened(argument,
                             whole->load(addresses[argument], column, false));
            })}}};
  int64_t width = p[Inst1];
  // What is left of the row for the last subgroup's last tile. Only the chunks
  // that reach beyond it need a mask.
  int64_t unmasked = rows.length - (tiling.steps * p[Wg1] - p[Sg1]);
  Index first = w.let("column", column + corner[1] + w.laneId() * tiling.chunk);
  RowTile tile;
  for (int64_t left = 0; left < p[Sg1]; left += width) {
    RowTile::Chunk chunk{.column = first + left};
    if (left + width > unmasked) {
      chunk.inside = w.let("inside", chunk.column < rows.length);
      chunk.column = w.let("column", zeroUnless(chunk.inside, chunk.column));
    }
    tile.chunks.push_back(chunk);
  }
  for (const Index &start : starts) {
    std::vector<Tile> &row = tile.x.emplace_back();
    for (const RowTile::Chunk &chunk : tile.chunks)
      row.push_back(withResidual([&](size_t argument) {
        return read(argument, start + chunk.column, tiling.chunk);
      }));
  }
  return tile;
}

std::vector<Tile> RowWriter::pass(const std::vector<Tile> &carried,
                                  const PassBody &body) {
  if (resident)
    return body(*resident, carried);
  return w.loop({.name = "wg_column", .to = rows.length, .step = p[Wg1]},
                carried,
                [&](const Index &column, const std::vector<Tile> &inside) {
                  return body(load(column), inside);
                });
}

Tile RowWriter::masked(const RowTile::Chunk &chunk, const Tile &value,
                       double filler) {
  if (chunk.inside.always())
    return value;
  return w.select(chunk.inside, value, w.splatLike(filler, value));
}

RowTotals RowWriter::acrossRow(const lanes::Reduction &how, PerRow values) {
  for (Tile &value : values)
    value = w.let(how.name, whole ? whole->reduce(how, value)
                                  : lanes::acrossLanes(w, how, value));
  if (tiling.across > 1 && !whole)
    return acrossSubgroups(how, values);
  return [values] { return values; };
}

// Each call has a buffer of its own, so that one barrier is enough.
RowTotals RowWriter::acrossSubgroups(const lanes::Reduction &how,
                                     const PerRow &values) {
  std::string type = cat("memref<", p[Wg0] * tiling.across, "xf32, 3>");
  std::string shared = w.define("memref.alloca() : " + type, "slm");
  auto slot = [=, this](size_t row, const Index &subgroup) {
    Index at = (corner[0] + int64_t(row)) * tiling.across + subgroup;
    return cat(shared, "[", w.valueOf(at), "] : ", type);
  };
  Index own = corner[1] / p[Sg1];
  Index lane = w.laneId();
  w.when(lane < 1, [&] {
    for (size_t row = 0; row < values.size(); ++row)
      w.line(cat("memref.store ", values[row].name, ", ", slot(row, own)));
  });
  w.line("gpu.barrier");

  return [=, this] {
    PerRow totals(height());
    for (size_t row = 0; row < height(); ++row) {
      std::vector<Tile> parts;
      for (int64_t first = 0; first < tiling.across; first += kLanes) {
        Index other = lane + first;
        Tile part{.name =
                      w.define("memref.load " +
                               slot(row, minimum(other, tiling.across - 1))),
                  .type = ElementType::F32};
        parts.push_back(w.select(other < tiling.across, part,
                                 lanes::scalar(w, how.neutral)));
      }
      totals[row] =
          w.let(cat("row_", how.name),
                lanes::acrossLanes(w, how, lanes::combine(w, how, parts)));
    }
    return totals;
  };
}

Tile RowWriter::firstOfRow(size_t row) {
  return whole ? widened(0, whole->load(addresses[0], std::nullopt, false))
               : read(0, starts[row], 1);
}

Tile RowWriter::loadVector(size_t argument, const RowTile::Chunk &chunk) {
  if (whole)
    return widened(argument,
                   whole->load(addresses[argument], chunk.column, true));
  return read(argument, chunk.column, tiling.chunk);
}

Tile RowWriter::loadGamma(const RowTile::Chunk &chunk) {
  Tile gamma = loadVector(1, chunk);
  return rows.gammaOffset == 0
             ? gamma
             : w.sum(gamma, w.splatLike(rows.gammaOffset, gamma));
}

void RowWriter::store(size_t row, const RowTile::Chunk &chunk, const Tile &y,
                      size_t output) {
  const std::string &address =
      addresses[addresses.size() - (rows.hasResidual ? 2 : 1) + output];
  Tile result = w.convert(y, rows.dtype);
  if (whole)
    return whole->store(result, address, chunk.column);
  lanes::storeChunk(w, result, address, starts[row] + chunk.column,
                    rowInside[row] & chunk.inside);
}

KernelSource RowWriter::finish() const {
  return KernelWriter::finish({&w}, target, p[Grf]);
}

} // namespace xetune
