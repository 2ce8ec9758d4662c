#include "space/Ranking.h"

#include "space/Blocks.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace xetune {
namespace {

struct Found : Ranked {
  const Space::Block *block;
};

} // namespace

CostFunction modelCost(const Kernel &kernel) {
  return
      [&kernel](const Point &point) { return kernel.estimate(point).timeUs; };
}

/// Visits the configs that differ from `found` in one group's choice.
template <typename Visit>
static void forEachVariant(const Found &found, const Space::Group &group,
                           const Visit &visit) {
  Point point = found.point;
  for (size_t choice = 0; choice < group.size(); ++choice) {
    group.apply(choice, point);
    visit(point);
  }
}

/// Coordinate descent: improves one group at a time, until none improves.
static void descend(Found &found, const CostFunction &cost) {
  const auto &groups = found.block->groups;
  for (size_t i = 0, settled = 0; settled < groups.size(); ++i, ++settled)
    forEachVariant(found, *groups[i % groups.size()], [&](const Point &point) {
      if (point == found.point)
        return;
      if (double value = cost(point); value < found.cost) {
        found = {{value, point}, found.block};
        settled = 0;
      }
    });
}

Blocks blocksOf(const Space &space) {
  Blocks all;
  all.reserve(space.blocks().size());
  for (const Space::Block &block : space.blocks())
    all.push_back(&block);
  return all;
}

Blocks likeliestBlocks(const Blocks &blocks, const CostFunction &cost,
                       size_t count) {
  std::vector<std::pair<double, size_t>> order;
  order.reserve(blocks.size());
  for (const Space::Block *block : blocks)
    order.emplace_back(cost(block->base), order.size());
  count = std::min(count, order.size());
  std::ranges::partial_sort(order, order.begin() + long(count));
  Blocks likeliest;
  for (size_t i = 0; i < count; ++i)
    likeliest.push_back(blocks[order[i].second]);
  return likeliest;
}

static std::vector<Found> searchEach(const Blocks &blocks,
                                     const CostFunction &cost) {
  std::vector<Found> best;
  for (const Space::Block *block : blocks)
    descend(best.emplace_back(Found{{cost(block->base), block->base}, block}),
            cost);
  std::ranges::stable_sort(best, {}, &Found::cost);
  return best;
}

static Blocks worthSearching(const Space &space, const CostFunction &cost,
                             size_t count) {
  return likeliestBlocks(blocksOf(space), cost,
                         std::max(count, kSearchedBlocks));
}

std::vector<Ranked> bestOfEach(const Blocks &blocks, const CostFunction &cost,
                               size_t count) {
  std::vector<Found> found = searchEach(blocks, cost);
  return {found.begin(), found.begin() + long(std::min(count, found.size()))};
}

std::vector<Ranked> bestOfBlocks(const Space &space, const CostFunction &cost,
                                 size_t count) {
  return bestOfEach(worthSearching(space, cost, count), cost, count);
}

static std::vector<Ranked>
searchBestFirst(const Space &space, const CostFunction &cost, size_t count) {
  // The multimap keeps equal costs in the order in which they were found.
  std::multimap<double, Found> frontier;
  std::unordered_set<Point, PointHash> seen;
  for (const Found &found :
       searchEach(worthSearching(space, cost, count), cost)) {
    frontier.emplace(found.cost, found);
    seen.insert(found.point);
  }
  std::vector<Ranked> best;
  while (!frontier.empty()) {
    Found next = frontier.extract(frontier.begin()).mapped();
    best.push_back({next.cost, next.point});
    if (best.size() == count)
      break;
    for (const Space::Group *group : next.block->groups)
      forEachVariant(next, *group, [&](const Point &point) {
        if (!seen.insert(point).second)
          return;
        double value = cost(point);
        frontier.emplace(value, Found{{value, point}, next.block});
      });
    while (frontier.size() > count - best.size())
      frontier.erase(std::prev(frontier.end()));
  }
  return best;
}

std::vector<Ranked> bestConfigs(const Space &space, const CostFunction &cost,
                                size_t count) {
  std::vector<Ranked> best;
  if (space.size() <= kListable)
    space.forEach([&](const Point &point) {
      best.push_back({cost(point), point});
      return true;
    });
  else if (count > 0)
    best = searchBestFirst(space, cost, count);
  std::ranges::stable_sort(best, {}, &Ranked::cost);
  best.resize(std::min(count, best.size()));
  return best;
}

} // namespace xetune
