#include "space/Space.h"

#include "space/Error.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace xetune {

const Space::Group *Space::addGroup(Group group) {
  return groups.emplace_back(std::make_unique<Group>(std::move(group))).get();
}

void Space::addBlock(Block block) {
  uint64_t count = 1;
  bool overflows = false;
  for (const Group *group : block.groups) {
    overflows |= __builtin_mul_overflow(count, group->size(), &count);
    group->apply(0, block.base);
  }
  if (overflows || count > UINT64_MAX - size())
    throw InputError("the space has more than 2^64 configs; list fewer values "
                     "of its knobs");
  ends.push_back(size() + count);
  allBlocks.push_back(std::move(block));
}

Point Space::at(uint64_t index) const {
  size_t which = std::ranges::upper_bound(ends, index) - ends.begin();
  index -= which ? ends[which - 1] : 0;
  const Block &block = allBlocks[which];
  Point point = block.base;
  for (const Group *group : block.groups) {
    group->apply(index % group->size(), point);
    index /= group->size();
  }
  return point;
}

bool Space::contains(const Point &point) const {
  return nearest(point, ~KnobSet{0}).has_value();
}

void Space::forEach(const std::function<bool(const Point &)> &visit) const {
  for (const Block &block : allBlocks) {
    Point point = block.base;
    std::vector<size_t> choices(block.groups.size());
    size_t carry = 0;
    do {
      if (!visit(point))
        return;
      for (carry = 0; carry < choices.size(); ++carry) {
        const Group &group = *block.groups[carry];
        size_t &choice = choices[carry];
        choice = choice + 1 == group.size() ? 0 : choice + 1;
        group.apply(choice, point);
        if (choice != 0)
          break;
      }
    } while (carry < choices.size());
  }
}

/// Counts 1 for each changed knob, plus a little for how far it moves. It stops
/// counting at `enough`.
static float distance(const int32_t *values, size_t first, size_t count,
                      const Point &point, KnobSet keep, float enough) {
  float total = 0;
  for (size_t i = 0; i < count && total < enough; ++i) {
    int32_t wanted = point[first + i];
    if (wanted == kUnset || wanted == values[i])
      continue;
    if (keep & knobSet(first + i))
      return INFINITY;
    float a = std::abs(float(wanted));
    float b = std::abs(float(values[i]));
    total += 1 + std::abs(a - b) / (a + b);
  }
  return total;
}

static std::pair<float, size_t>
nearestChoice(const Space::Group &group, const Point &point, KnobSet keep) {
  std::pair<float, size_t> best{INFINITY, 0};
  for (size_t i = 0; i < group.size() && best.first > 0; ++i)
    best = std::min(best,
                    {distance(&group.values[i * group.width], group.firstKnob,
                              group.width, point, keep, best.first),
                     i});
  return best;
}

std::optional<Point> Space::nearest(const Point &point, KnobSet keep) const {
  std::unordered_map<const Group *, std::pair<float, size_t>> choices;
  std::optional<Point> best;
  float bestDistance = INFINITY;
  for (const Block &block : allBlocks) {
    if (bestDistance == 0)
      break;
    float total =
        distance(block.base.data(), 0, fixedKnobs, point, keep, bestDistance);
    if (total >= bestDistance)
      continue;
    Point member = block.base;
    for (const Group *group : block.groups) {
      auto [choice, isNew] = choices.try_emplace(group);
      if (isNew)
        choice->second = nearestChoice(*group, point, keep);
      total += choice->second.first;
      group->apply(choice->second.second, member);
    }
    if (total < bestDistance) {
      bestDistance = total;
      best = member;
    }
  }
  return best;
}

Point Space::nearestIn(const Block &block, const Point &point) {
  Point member = block.base;
  for (const Group *group : block.groups)
    group->apply(nearestChoice(*group, point, 0).second, member);
  return member;
}

// Fisher-Yates over an array that holds only the entries which have moved.
std::optional<uint64_t> Shuffle::next() {
  if (remaining == 0)
    return std::nullopt;
  auto entry = [&](uint64_t index) {
    auto found = moved.find(index);
    return found == moved.end() ? index : found->second;
  };
  uint64_t index = random() % remaining--;
  uint64_t drawn = entry(index);
  moved[index] = entry(remaining);
  return drawn;
}

} // namespace xetune
