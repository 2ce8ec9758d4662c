#include "space/tiled/PackKeys.h"

namespace xetune {

static TiledOp describePack(const Problem &problem) {
  return describePacking(problem, Direction::Pack);
}

Family packFamily() {
  return tiledFamily<describePack, checkPacking>("pack", packingKeys(),
                                                 largePacking(), drawPacking);
}

} // namespace xetune
