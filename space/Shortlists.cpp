#include "space/Shortlists.h"

#include "space/BlockBuilder.h"

#include <deque>
#include <span>
#include <unordered_set>

namespace xetune {

/// The best blocks are often variants of a few tiles, and another size may fill
/// its waves better with a tile that is mediocre here. Neighbouring blocks
/// share their tiles, so the best of each short run is kept too.
static Space promisingBlocks(const Kernel &kernel, const Narrowing &narrowing,
                             Reach reach = Reach::Usual) {
  constexpr size_t kBest = 200, kRun = 16;
  BlockBuilder builder(kernel, {narrowing}, reach);
  std::deque<Point> tilings;
  std::vector<std::pair<double, size_t>> costs;
  builder.forEachChoice({}, 0, builder.fixedKnobs, [&](const Point &tiling) {
    if (std::optional<Point> base = builder.baseOf(tiling)) {
      costs.emplace_back(kernel.estimate(*base).timeUs, tilings.size());
      tilings.push_back(tiling);
    }
  });
  if (costs.empty() && reach == Reach::Usual)
    return promisingBlocks(kernel, narrowing, Reach::Wide);
  auto keep = [&](const auto &cost) {
    builder.space.addBlock(builder.blockOf(tilings[cost.second]).value());
  };
  for (std::span rest(costs); !rest.empty();) {
    size_t length = std::min(kRun, rest.size());
    keep(std::ranges::min(rest.first(length)));
    rest = rest.subspan(length);
  }
  auto end = costs.begin() + long(std::min(kBest, costs.size()));
  std::ranges::partial_sort(costs, end);
  std::for_each(costs.begin(), end, keep);
  return std::move(builder.space);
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
    Blocks own = blocksOf(
        spaces.emplace_back(promisingBlocks(model.at(cell.to), narrowing)));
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
