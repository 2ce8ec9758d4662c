#include "space/Space.h"

#include "space/Distance.h"
#include "space/Error.h"

#include <algorithm>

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

std::optional<Point> Space::nearest(const Point &point, KnobSet keep) const {
  Distance distance(point, keep);
  std::optional<Point> best;
  float least = INFINITY;
  for (const Block &block : allBlocks) {
    if (least == 0)
      break;
    float ofTiling = distance.to(block.base.data(), 0, fixedKnobs, least);
    if (ofTiling >= least)
      continue;
    if (auto [total, member] = distance.to(block, ofTiling); total < least) {
      least = total;
      best = member;
    }
  }
  return best;
}

Point Space::nearestIn(const Block &block, const Point &point) {
  Point member = block.base;
  for (const Group *group : block.groups)
    group->apply(Distance(point).to(*group).second, member);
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
