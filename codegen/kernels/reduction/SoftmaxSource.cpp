#include "codegen/kernels/Activations.h"
#include "codegen/kernels/Generate.h"
#include "codegen/kernels/reduction/RowWriter.h"

#include <numbers>

namespace xetune {

static Tile expBelow(const Tile &x, const Tile &max) {
  return let("exp", shiftedExp2(x, max, std::numbers::log2e));
}

// What repeats past the end of a row leaves its maximum as it is, so only the
// sums need a mask.

/// Reads each element, and takes its exponential, once.
static void writeResident(RowWriter &r, const RowTile &tile) {
  Tile values =
      tile.masked(expBelow(tile.x, perRow(r.acrossRows(kMax, tile.x))));
  r.store("Y", tile,
          values * perRow(let("inverse_sum", 1 / r.acrossRows(kSum, values))));
}

/// Reads the row twice. On the way each lane keeps its own maximum, and a sum
/// relative to it.
static void writeStreaming(RowWriter &r) {
  Tiles lanes =
      r.pass({r.perLane(kMax.neutral), r.perLane(0)}, [&](const RowTile &tile,
                                                          const Tiles &soFar) {
        Tile max = r.withinLanes(kMax, tile.x, soFar[0]);
        Tile values = tile.masked(expBelow(tile.x, r.fromLanes(max)));
        return Tiles{max, r.withinLanes(kSum, values,
                                        soFar[1] * expBelow(soFar[0], max))};
      });
  Tile max = r.acrossRows(kMax, lanes[0]);
  Tile sum = r.acrossRows(
      kSum,
      lanes[1] * expBelow(lanes[0], reshape(max, {max.shape()[0], 1, 1})));
  Tile factor = let("inverse_sum", 1 / sum);
  r.pass({}, [&](const RowTile &tile, Tiles nothing) {
    r.store("Y", tile, expBelow(tile.x, perRow(max)) * perRow(factor));
    return nothing;
  });
}

KernelSource softmaxSource(const Kernel &kernel, const Point &p) {
  RowWriter r(kernel, p);
  if (r.resident)
    writeResident(r, *r.resident);
  else
    writeStreaming(r);
  return r.w.finish();
}

} // namespace xetune
