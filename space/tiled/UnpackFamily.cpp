#include "space/tiled/PackKeys.h"

namespace xetune {

static TiledOp describeUnpack(const Problem &problem) {
  return describePacking(problem, Direction::Unpack);
}

Family unpackFamily() {
  return tiledFamily<describeUnpack, checkPacking>("unpack", packingKeys(),
                                                   largePacking(), drawPacking);
}

} // namespace xetune
