// Moves a tile with 2-D block messages, one matrix of it at a time. The
// hardware pads and clips rows and columns, so only the other dimensions need a
// test.
#include "codegen/kernels/tiled/TileWriter.h"

namespace xetune {
namespace {

struct Corner {
  Matrix matrix;
  Place at;
};

} // namespace

static bool blocksSuitWorkgroup(const TiledKernel &kernel,
                                const Tiling &tiling) {
  size_t rows = kernel.op.rank() - 2;
  const Shape &counts = tiling.layout.sgLayout;
  const Shape &periods = kernel.messages.periods;
  return counts[rows] * counts[rows + 1] == tiling.subgroups() &&
         periods[0] % tiling.wg[rows] == 0 &&
         periods[1] % tiling.wg[rows + 1] == 0;
}

static Corner cornerIn(TileWriter &t, const Part &part, const Operand &operand,
                       const Position &position) {
  const Tensor &tensor = operand.tensor;
  Plane plane = planeOf(t.op, part, operand);
  Position at = t.positionIn(operand, position);
  Place place = {.row = std::exchange(at[plane.rowDim], 0),
                 .column = std::exchange(at.back(), 0)};
  Extent rows = tensor.allExtents()[plane.rowDim];
  return {
      .matrix = {.name = tensor.name,
                 .address = t.addressIn(tensor, at),
                 .type = tensor.type,
                 .shape = {rows.isFixed() ? plane.shape[0] : t.w.sizeOf(rows),
                           plane.shape[1]},
                 .strides = {plane.strides[0], plane.strides[1]}},
      .at = place};
}

static Shape lastTwo(const Shape &shape) {
  return {shape.end() - 2, shape.end()};
}

static void moveMatrix(TileWriter &t, const Part &part, const Position &at,
                       const Shape &shape, const NamedLayout &loaded) {
  // A store takes smaller blocks than a load.
  NamedLayout stored{loaded, "store"};
  stored.instData = {std::min(loaded.instData[0], kMaxStoredRows),
                     kLanes * blockLaneWidth(t.op.type())};
  Tiles inputs;
  for (const Operand &input : part.inputs) {
    Corner from = cornerIn(t, part, input, at);
    inputs.push_back(t.w.relayout(
        loadTile(t.w, from.matrix, from.at, shape, loaded), loaded, stored));
  }
  Corner to = cornerIn(t, part, t.op.output, at);
  storeTile(t.w, to.matrix, to.at, t.compute(inputs, at), stored);
}

void writeBlocks(TileWriter &t, const TilePlace &place) {
  const Layout &whole = t.tiling.layout;
  Layout layout{.sgLayout = lastTwo(whole.sgLayout),
                .sgData = lastTwo(whole.sgData),
                .instData = lastTwo(whole.instData)};
  Position origin = place.origin;
  Shape shape = lastTwo(t.tiling.wg);
  if (!blocksSuitWorkgroup(t.kernel, t.tiling)) {
    origin = t.subgroupOrigin(origin);
    shape = layout.sgData;
    layout = withinSubgroup(layout);
  }
  size_t rows = t.op.rank() - 2;
  Shape matrix(rows, 1);
  matrix.insert(matrix.end(), whole.sgData.end() - 2, whole.sgData.end());
  forEachTile(whole.sgData, matrix, [&](const Shape &offset) {
    Position at = moved(origin, {offset.begin(), offset.end()});
    Condition exists;
    for (size_t dim = 0; dim < at.size(); ++dim)
      if (const auto &end = place.ends[dim];
          end && (dim < rows || t.kernel.messages.periods[dim - rows] != 0))
        exists = exists & (at[dim] < *end);
    t.w.when(let("inside", exists),
             [&] { moveMatrix(t, place.part, at, shape, {layout, "load"}); });
  });
}

} // namespace xetune
