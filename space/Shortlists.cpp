#include "space/Shortlists.h"

#include <span>
#include <unordered_set>

namespace xetune {

/// The best blocks are often variants of a few tiles, and another size may fill
/// its waves better with a tile that is mediocre here. Neighbouring blocks
/// share their tiles, so the best of each short run is kept too.
static Blocks promisingBlocks(const Kernel &kernel, const Space &space) {
  constexpr size_t kBest = 200, kRun = 16;
  std::vector<std::pair<double, const Space::Block *>> costs;
  for (const Space::Block &block : space.blocks())
    costs.emplace_back(kernel.estimate(block.base).timeUs, &block);
  Blocks kept;
  for (std::span rest(costs); !rest.empty();) {
    size_t length = std::min(kRun, rest.size());
    kept.push_back(std::ranges::min(rest.first(length)).second);
    rest = rest.subspan(length);
  }
  size_t count = std::min(kBest, costs.size());
  std::ranges::partial_sort(costs, costs.begin() + long(count));
  for (size_t i = 0; i < count; ++i)
    kept.push_back(costs[i].second);
  return kept;
}

Shortlists::Shortlists(RangeModel &model, const Narrowing &narrowing) {
  constexpr int64_t kStep = 4;
  int64_t top = model.cells.back().to;
  Blocks below;
  for (int64_t next = 0; const SizeWeight &cell : model.cells) {
    bool isNearTop = next > 0 && cell.to * 2 >= top;
    if (cell.to < top && (cell.to < next || isNearTop))
      continue;
    next = cell.to * kStep;
    const Kernel &kernel = model.at(cell.to);
    spaces.push_back(buildSpace(kernel, {narrowing}).space);
    Blocks own = promisingBlocks(kernel, spaces.back());
    Blocks &both = upTo[cell.to];
    std::unordered_set<Point, PointHash> seen;
    for (const Blocks *blocks : {&own, &below})
      for (const Space::Block *block : *blocks)
        if (seen.insert(block->base).second)
          both.push_back(block);
    below = std::move(own);
  }
}

} // namespace xetune
