#include "space/BlockBuilder.h"

#include "space/Error.h"
#include "space/Family.h"

#include <algorithm>
#include <bit>

namespace xetune {

/// The families offer few values, but a user can list so many that checking
/// their combinations would take hours. This many checks take about 2 s.
constexpr size_t kMaxChecks = 100'000'000;

size_t
BlockBuilder::ValuesHash::operator()(const Values &values) const noexcept {
  size_t hash = 0;
  for (int32_t value : values)
    hash = hash * 8191 + value;
  return hash;
}

BlockBuilder::BlockBuilder(const Kernel &kernel, SpaceRequest wanted,
                           Reach reach)
    : fixedKnobs(std::ranges::count(kernel.knobs, 0, &Knob::group)),
      space(kernel.knobs.size(), fixedKnobs), kernel(kernel),
      request(std::move(wanted)), reach(reach), narrowed(kernel.knobs.size()),
      extra(kernel.knobs.size()), rulesAt(kernel.knobs.size()) {
  for (const auto &[name, values] : request.narrowing) {
    size_t knob = kernel.knobIndex(name);
    auto &list = narrowed[knob].emplace();
    for (int64_t value : values)
      if (!std::ranges::count(list, value))
        list.push_back(kernel.toPoint({{name, value}})[knob]);
  }
  for (size_t knob = 0; request.include && knob < kernel.knobs.size(); ++knob)
    if ((*request.include)[knob] != kUnset)
      extra[knob].push_back((*request.include)[knob]);
  if (reach == Reach::Wide && !request.narrowing.empty() &&
      !findFamily(kernel.problem.kernel).hasUsersRules)
    offerEnclosingTiles();
  for (const Rule &rule : kernel.rules)
    if (!rule.isOnDemand)
      rulesAt[std::bit_width(rule.reads) - 1].push_back(&rule);
  for (size_t i = fixedKnobs; i < kernel.knobs.size(); ++i) {
    if (runs.empty() || kernel.knobs[i].group != kernel.knobs[i - 1].group)
      runs.push_back({i, i});
    Run &run = runs.back();
    run.end = i + 1;
    run.dependsOn |= kernel.knobs[i].needs;
    for (const Rule *rule : rulesAt[i])
      run.dependsOn |= rule->reads;
    run.dependsOn &= knobSet(fixedKnobs) - 1;
  }
}

/// If the user names an unusual inner tile, it may divide none of the offered
/// workgroup tiles. So it is also offered as a workgroup tile.
void BlockBuilder::offerEnclosingTiles() {
  for (size_t outer = 0; outer < kernel.knobs.size(); ++outer) {
    const std::string &name = kernel.knobs[outer].name;
    if (!name.starts_with("wg_"))
      continue;
    for (const char *level : {"sg", "inst"})
      if (std::string inner = level + name.substr(2);
          request.narrowing.contains(inner))
        std::ranges::copy(valuesOf(kernel.knobIndex(inner), {}),
                          std::back_inserter(extra[outer]));
  }
}

BlockBuilder::Values BlockBuilder::valuesOf(size_t knob,
                                            const Point &point) const {
  if (const auto &named = narrowed[knob])
    return *named;
  if (request.neutralOnly && kernel.knobs[knob].neutral)
    return {kernel.knobs[knob].neutral(point)};
  Values values = kernel.knobs[knob].values(point, reach);
  for (int32_t value : extra[knob])
    if (!std::ranges::count(values, value))
      values.push_back(value);
  return values;
}

bool BlockBuilder::admits(size_t knob, const Point &point) {
  if (++checks > kMaxChecks && !request.narrowing.empty())
    throw InputError("the values in 'space' have too many combinations to "
                     "check; list fewer values");
  bool inRange = kernel.knobs[knob].min <= point[knob] &&
                 point[knob] <= kernel.knobs[knob].max;
  if (inRange && std::ranges::all_of(rulesAt[knob], [&](const Rule *rule) {
        return rule->holds(point, nullptr);
      }))
    return true;
  if (space.size() == 0 && (!furthest || knob > furthestKnob)) {
    Point partial = point;
    std::fill(partial.begin() + long(knob) + 1,
              partial.begin() + long(kernel.knobs.size()), kUnset);
    furthest = kernel.violations(partial).front();
    furthestKnob = knob;
  }
  return false;
}

/// Stops at the first choice that `visit` accepts, and says if there was one.
template <typename Visit>
bool BlockBuilder::extend(Point &point, size_t knob, size_t end,
                          const Visit &visit) {
  if (knob == end)
    return visit(point);
  for (int32_t value : valuesOf(knob, point)) {
    point[knob] = value;
    if (admits(knob, point) && extend(point, knob + 1, end, visit))
      return true;
  }
  return false;
}

void BlockBuilder::forEachChoice(
    Point point, size_t begin, size_t end,
    const std::function<void(const Point &)> &visit) {
  extend(point, begin, end, [&](const Point &chosen) {
    visit(chosen);
    return false;
  });
}

/// Null when the group has no legal choice. Equal groups are one object.
const Space::Group *BlockBuilder::buildGroup(Run &run, Point point) {
  choices.clear();
  extend(point, run.begin, run.end, [&](const Point &full) {
    choices.insert(choices.end(), full.begin() + long(run.begin),
                   full.begin() + long(run.end));
    return false;
  });
  auto [found, isNew] = run.byChoices.try_emplace(choices);
  if (isNew && !choices.empty())
    found->second = space.addGroup({run.begin, run.end - run.begin, choices});
  return found->second;
}

const Space::Group *BlockBuilder::groupFor(Run &run, const Point &point) {
  // One knob is quicker to build than to look up.
  if (run.end == run.begin + 1)
    return buildGroup(run, point);
  key.clear();
  for (KnobSet rest = run.dependsOn; rest != 0; rest &= rest - 1)
    key.push_back(point[std::countr_zero(rest)]);
  auto [found, isNew] = run.byKey.try_emplace(key);
  if (isNew)
    found->second = buildGroup(run, point);
  return found->second;
}

std::optional<Space::Block> BlockBuilder::blockOf(const Point &tiling) {
  Space::Block block{tiling};
  block.groups.reserve(runs.size());
  for (Run &run : runs) {
    const Space::Group *group = groupFor(run, block.base);
    if (!group)
      return std::nullopt;
    group->apply(0, block.base);
    block.groups.push_back(group);
  }
  return block;
}

std::optional<Point> BlockBuilder::baseOf(Point tiling) {
  // A group that depends on more knobs is seldom met again.
  constexpr int kMostForSharing = 4;
  for (Run &run : runs)
    if (std::popcount(run.dependsOn) > kMostForSharing) {
      if (!extend(tiling, run.begin, run.end, [](auto &) { return true; }))
        return std::nullopt;
    } else if (const Space::Group *group = groupFor(run, tiling)) {
      group->apply(0, tiling);
    } else {
      return std::nullopt;
    }
  return tiling;
}

} // namespace xetune
