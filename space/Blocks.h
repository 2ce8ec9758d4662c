// The steps of `bestOfBlocks`, for a caller that searches the same blocks under
// many cost functions.
#pragma once

#include "space/Ranking.h"

namespace xetune {

/// A space up to this size is ranked in full.
constexpr uint64_t kListable = 20'000;
/// At least this many blocks are searched, since a block's first config only
/// roughly predicts its best.
constexpr size_t kSearchedBlocks = 48;

using Blocks = std::vector<const Space::Block *>;

Blocks blocksOf(const Space &space);

/// The `count` blocks whose first configs cost least, in that order.
Blocks likeliestBlocks(const Blocks &blocks, const CostFunction &cost,
                       size_t count);

/// Searches each block for its best config, and gives the `count` best of
/// those, best first.
std::vector<Ranked> bestOfEach(const Blocks &blocks, const CostFunction &cost,
                               size_t count);

} // namespace xetune
