#include "space/tiled/Tiling.h"

#include "space/Ranges.h"
#include "space/Sampling.h"
#include "space/Text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace xetune {

Tiling::Tiling(const TiledOp &op, const Point &p) {
  TiledKnobs k(op);
  wg = k.read(p, TiledKnobs::wg(0));
  chunk = p[k.chunk];
  grf = p[k.grf];
  layout = {.sgLayout = wg,
            .sgData = k.read(p, k.sg(0)),
            .instData = k.read(p, k.inst(0))};
  for (int dim = 0; dim < k.rank; ++dim)
    layout.sgLayout[dim] /= layout.sgData[dim];
  layout.laneData = Shape(k.rank, 1);
  layout.laneData.back() =
      chunk == kBlockChunk ? blockLaneWidth(op.type()) : chunk;
  layout.laneLayout = chunk == kBlockChunk ? layout.laneData : layout.instData;
  layout.laneLayout.back() =
      chunk == kBlockChunk ? kLanes : layout.instData.back() / chunk;

  for (const Part &part : op.parts) {
    PartGrid grid{workgroups, part.box.origin, wg};
    for (int dim = 0; dim < k.rank; ++dim) {
      // A part has the tiles that start in it.
      if (op.axis && !p[k.perInput])
        grid.origin[dim] = roundUp(grid.origin[dim], wg[dim]);
      grid.counts[dim] = ceilDiv(part.box.end(dim) - grid.origin[dim], wg[dim]);
    }
    workgroups += product(grid.counts);
    grids.push_back(std::move(grid));
  }
}

void forEachTile(const Shape &extent, const Shape &step,
                 const std::function<void(const Shape &)> &visit) {
  Shape at(extent.size());
  for (size_t dim = 1; dim > 0;) {
    visit(at);
    for (dim = at.size();
         dim > 0 && (at[dim - 1] += step[dim - 1]) >= extent[dim - 1]; --dim)
      at[dim - 1] = 0;
  }
}

/// Indices are taken not to repeat, as those that are timed do not.
static double distinctBytes(const Part &part, const Operand &input) {
  Shape shape = input.tensor.shape;
  for (const IndexStep &each : input.map)
    if (const auto *indirect = std::get_if<step::Indirect>(&each))
      shape[indirect->dim] = std::min(indirect->extent, part.box.extent[0]);
  return double(byteSize(input.tensor.type) *
                std::min(product(shape), product(part.box.extent)));
}

static int64_t rowsOf(const Operand &pool) {
  return std::get<step::Indirect>(pool.map.front()).extent;
}

/// The rows that a pool has no room for are skipped.
static double shareWritten(const TiledOp &op) {
  auto rows = double(op.output.tensor.shape[0]);
  return op.pool ? std::min(1.0, double(rowsOf(*op.pool)) / rows) : 1;
}

/// The messages that suit the result suit every size of the problem's ranges.
static Problem atWorstCaseSizes(Problem problem) {
  Config sizes;
  for (auto &[name, range] : problem.ranges) {
    sizes[name] = Extent(range.high, range.high, name).worstCase();
    range.low = range.high = sizes[name];
  }
  return pinned(problem, sizes);
}

TiledKernel::TiledKernel(TiledOp (*describe)(const Problem &),
                         const Problem &problem, const Target &target)
    : Kernel(problem, target), op(withStrides(problem, describe(problem))),
      messages(withStrides(problem, describe(atWorstCaseSizes(problem))),
               this->target.architecture),
      leastRead(op.table ? double(op.table->bytes()) : 0) {
  knobs = tiledKnobs(op, messages);
  rules = tiledRules(op, messages);
  for (const Part &part : op.parts)
    for (const Operand &input : part.inputs)
      if (&input == &part.inputs.front() ||
          input.tensor.name != part.inputs.front().tensor.name)
        leastRead += distinctBytes(part, input) * shareWritten(op);
}

double TiledKernel::operations() const {
  return double(product(op.output.tensor.shape));
}

std::map<std::string, Layout> TiledKernel::layouts(const Point &p) const {
  Tiling tiling(op, p);
  std::map<std::string, Layout> all;
  for (const Tensor &tensor : tensors())
    all[tensor.name] = tiling.layout;
  // Each subgroup reads all the sizes, or the indices of its own rows.
  if (op.hasRunTimeSizes())
    all[op.table->name] = {{tiling.subgroups()}, op.table->shape};
  else if (op.table)
    all[op.table->name] = {{tiling.layout.sgLayout[0]},
                           {tiling.layout.sgData[0]},
                           {tiling.layout.instData[0]}};
  return all;
}

std::string TiledKernel::summary(const Point &p) const {
  Tiling tiling(op, p);
  return cat(
      "wg ", join(tiling.wg, "x"), ", sg ", join(tiling.layout.sgData, "x"),
      tiling.chunk == kBlockChunk ? ", blocks" : cat(", chunk ", tiling.chunk));
}

/// The first, middle and last tile, the last along each dimension, and others.
static std::set<Shape> sampledTiles(const Shape &counts, double elements) {
  Shape middle = counts;
  Shape last = counts;
  std::set<Shape> tiles = scatteredTiles(counts, elements, elements);
  tiles.insert(Shape(counts.size()));
  for (size_t dim = 0; dim < counts.size(); ++dim) {
    Shape edge(counts.size());
    edge[dim] = --last[dim];
    middle[dim] /= 2;
    tiles.insert(edge);
  }
  tiles.insert({middle, last});
  return tiles;
}

/// Where the first, middle and last row of each piece land in a pool.
static std::vector<OutputPiece> inPool(const Operand &pool,
                                       const std::vector<OutputPiece> &pieces) {
  std::vector<OutputPiece> landed;
  for (const OutputPiece &piece : pieces)
    for (int64_t row :
         std::set<int64_t>{0, piece.extent[0] / 2, piece.extent[0] - 1}) {
      Box box = {.origin = piece.origin, .extent = piece.extent};
      box.origin[0] = verifiedRowOf(box.origin[0] + row, rowsOf(pool));
      box.extent[0] = 1;
      if (box.origin[0] < 0)
        continue;
      box = propagate({pool.map.begin() + 1, pool.map.end()}, box).box;
      landed.push_back({.origin = box.origin,
                        .extent = box.extent,
                        .workgroups = piece.workgroups});
    }
  return landed;
}

std::vector<OutputPiece> TiledKernel::samplePieces(const Point &p) const {
  Tiling tiling(op, p);
  std::vector<OutputPiece> pieces;
  for (size_t i = 0; i < op.parts.size(); ++i) {
    const PartGrid &grid = tiling.grids[i];
    for (const Shape &tile :
         sampledTiles(grid.counts,
                      double(product(tiling.wg)) * double(op.parts.size()))) {
      OutputPiece &piece = pieces.emplace_back();
      int64_t number = 0;
      for (size_t dim = 0; dim < tile.size(); ++dim) {
        int64_t start = grid.origin[dim] + tile[dim] * tiling.wg[dim];
        piece.origin.push_back(start);
        piece.extent.push_back(
            std::min(tiling.wg[dim], op.parts[i].box.end(dim) - start));
        number = number * grid.counts[dim] + tile[dim];
      }
      // A device wraps this number round the axes of the launch's grid.
      piece.workgroups = {{{grid.firstWorkgroup + number, 0, 0}}};
    }
  }
  return op.pool ? inPool(*op.pool, pieces) : pieces;
}

std::unique_ptr<Kernel> bindTiled(TiledOp (*describe)(const Problem &),
                                  const Problem &problem,
                                  const Target &target) {
  return std::make_unique<TiledKernel>(describe, problem, target);
}

} // namespace xetune
