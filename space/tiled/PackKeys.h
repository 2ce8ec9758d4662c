// What pack and unpack share: they have the same keys, and opposite maps.
#pragma once

#include "space/tiled/TiledOp.h"

namespace xetune {

enum class Direction { Pack, Unpack };

TiledOp describePacking(const Problem &problem, Direction direction);
void checkPacking(Problem &problem);
std::vector<Key> packingKeys();
/// For `Family::selfTestKeys`.
Problem::Keys largePacking();
void drawPacking(Problem &problem, std::mt19937_64 &random);

} // namespace xetune
