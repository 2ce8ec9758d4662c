#include "tuner/search/Neighbourhood.h"

#include <Eigen/Core>

#include <algorithm>
#include <set>
#include <unordered_set>

namespace xetune {

/// A repair that changes more knobs than this is no longer a step.
constexpr int32_t kMostChanges = 4;
/// The cost of changing a knob. Each level that it moves adds 1, up to
/// `kFurthest`, which only breaks ties.
constexpr int32_t kChange = 64;
constexpr int32_t kFurthest = 12;
constexpr size_t kMostKnown = 20'000;
/// A knob with more values than this steps only to those nearby.
constexpr int32_t kMostSteps = 64;

KnobValues knobValues(const Space &space) {
  std::vector<std::set<int32_t>> sets(space.knobCount());
  std::unordered_set<const Space::Group *> seen;
  for (const Space::Block &block : space.blocks()) {
    for (size_t knob = 0; knob < sets.size(); ++knob)
      sets[knob].insert(block.base[knob]);
    for (const Space::Group *group : block.groups)
      if (seen.insert(group).second)
        for (size_t i = 0; i < group->values.size(); ++i)
          sets[group->firstKnob + i % group->width].insert(group->values[i]);
  }
  KnobValues values;
  for (const std::set<int32_t> &set : sets)
    values.emplace_back(set.begin(), set.end());
  return values;
}

static int32_t levelOf(const std::vector<int32_t> &values, int32_t value) {
  return int32_t(std::ranges::lower_bound(values, value) - values.begin());
}

Neighbourhood::Neighbourhood(const Space &space, const KnobValues &values)
    : space(space) {
  size_t fixedKnobs = space.knobCount();
  for (const Space::Block &block : space.blocks())
    for (const Space::Group *group : block.groups)
      fixedKnobs = std::min(fixedKnobs, group->firstKnob);
  for (size_t knob = 0; knob < fixedKnobs; ++knob) {
    if (values[knob].size() < 2)
      continue;
    Axis &axis = axes.emplace_back(Axis{knob, values[knob]});
    for (const Space::Block &block : space.blocks())
      axis.levels.push_back(levelOf(axis.values, block.base[knob]));
  }
}

Neighbourhood::Adjacent Neighbourhood::findAdjacent(const Point &point) const {
  auto blocks = Eigen::Index(space.blocks().size());
  Eigen::ArrayXi costs = Eigen::ArrayXi::Zero(blocks);
  for (const Axis &axis : axes) {
    auto moved = (Eigen::ArrayXi::Map(axis.levels.data(), blocks) -
                  levelOf(axis.values, point[axis.knob]))
                     .abs();
    costs += moved.min(1) * kChange + moved.min(kFurthest);
  }
  std::vector<std::pair<int32_t, size_t>> close;
  for (Eigen::Index block = 0; block < blocks; ++block)
    if (costs[block] < (kMostChanges + 1) * kChange)
      close.emplace_back(costs[block], block);

  Adjacent adjacent{size_t(std::ranges::min_element(costs) - costs.begin())};
  constexpr std::pair<int32_t, size_t> kNone{INT32_MAX, 0};
  for (const Axis &axis : axes) {
    std::vector nearest(axis.values.size(), kNone);
    for (auto entry : close) {
      auto &best = nearest[axis.levels[entry.second]];
      best = std::min(best, entry);
    }
    int32_t own = axis.levels[adjacent.home];
    for (int32_t level = 0; level < std::ssize(nearest); ++level)
      if (level != own && nearest[level] != kNone &&
          std::abs(level - own) <= kMostSteps / 2)
        adjacent.others.push_back(nearest[level].second);
  }
  std::ranges::sort(adjacent.others);
  adjacent.others.erase(std::ranges::unique(adjacent.others).begin(),
                        adjacent.others.end());
  return adjacent;
}

std::vector<Point> Neighbourhood::around(const Point &point) {
  Point key{};
  for (const Axis &axis : axes)
    key[axis.knob] = point[axis.knob];
  if (known.size() == kMostKnown)
    known.clear();
  auto [entry, isNew] = known.try_emplace(key);
  if (isNew)
    entry->second = findAdjacent(point);

  std::vector<Point> neighbours;
  for (size_t block : entry->second.others)
    neighbours.push_back(Space::nearestIn(space.blocks()[block], point));
  const Space::Block &home = space.blocks()[entry->second.home];
  Point centre = Space::nearestIn(home, point);
  for (const Space::Group *group : home.groups) {
    Point variant = centre;
    for (size_t choice = 0; choice < group->size(); ++choice) {
      group->apply(choice, variant);
      if (variant != point)
        neighbours.push_back(variant);
    }
  }
  return neighbours;
}

Point fromRandomBlock(const Space &space, std::mt19937_64 &random) {
  const Space::Block &block = space.blocks()[random() % space.blocks().size()];
  Point point = block.base;
  for (const Space::Group *group : block.groups)
    group->apply(random() % group->size(), point);
  return point;
}

} // namespace xetune
