#include "codegen/kernels/matmul/SharedTiles.h"

namespace xetune {

SharedTiles::SharedTiles(KernelWriter &w, ElementType type, int64_t size,
                         int64_t columns, int64_t run)
    : w(w), type(type), columns(columns), run(run),
      buffer(sharedBuffer(w, type, size)) {}

Index SharedTiles::offsets(const Index &start, int64_t column,
                           const Shape &shape) {
  Index word = narrow(w.coordinates(shape, 1));
  Index own = narrow(w.coordinates(shape, 0)) + column;
  return widen(narrow(start) + (word / run * columns + own) * run + word % run);
}

Scattering SharedTiles::scattering(const Shape &shape,
                                   NamedLayout layout) const {
  layout.instData = {run, kLanes};
  layout.laneLayout = {1, kLanes};
  layout.laneData = {run, 1};
  return {.shape = shape, .layout = transposed(layout), .contiguity = run};
}

void SharedTiles::store(const Tile &tile, const Index &start,
                        const Layout &layout) {
  scatter(w, tile, buffer, offsets(start, 0, tile.shape()), {},
          scattering(tile.shape(), {layout, "to_slm"}));
}

Tile SharedTiles::load(const Index &start, int64_t column, const Shape &shape,
                       const Layout &layout) {
  return gather(w, buffer, type, offsets(start, column, shape),
                scattering(shape, {layout, "from_slm"}));
}

} // namespace xetune
