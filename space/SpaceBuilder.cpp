#include "space/SpaceBuilder.h"

#include "space/Error.h"
#include "space/Family.h"
#include "space/ListedValues.h"
#include "space/Text.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

namespace xetune {
namespace {

using Values = std::vector<int32_t>;

/// The families offer few values, but a user can list so many that checking
/// their combinations would take hours. This many checks take about 2 s.
constexpr size_t kMaxChecks = 100'000'000;

struct ValuesHash {
  size_t operator()(const Values &values) const noexcept {
    size_t hash = 0;
    for (int32_t value : values)
      hash = hash * 8191 + value;
    return hash;
  }
};

class Builder {
public:
  Builder(const Kernel &kernel, const SpaceRequest &request, Reach reach);
  BuiltSpace build() &&;

private:
  /// The knobs of one group, and the groups already built for them, keyed by
  /// the knobs of group 0 that they depend on.
  struct Run {
    size_t begin, end;
    KnobSet dependsOn = 0;
    std::unordered_map<Values, const Space::Group *, ValuesHash> byKey,
        byChoices;
  };

  void offerEnclosingTiles();
  std::vector<int32_t> valuesOf(size_t knob, const Point &point) const;
  bool admits(size_t knob, const Point &point);
  template <typename Visit>
  void extend(Point &point, size_t knob, size_t end, const Visit &visit);
  const Space::Group *buildGroup(Run &run, Point point);
  const Space::Group *groupFor(Run &run, const Point &point);
  void addBlock(const Point &point);

  const Kernel &kernel;
  const SpaceRequest &request;
  Reach reach;
  size_t fixedKnobs;
  Space space;
  std::vector<std::optional<std::vector<int32_t>>> narrowed;
  /// For each knob, values to try beyond those that its family offers.
  std::vector<Values> extra;
  /// For each knob, the rules whose last knob it is.
  std::vector<std::vector<const Rule *>> rulesAt;
  std::vector<Run> runs;
  std::optional<Violation> furthest;
  size_t furthestKnob = 0, checks = 0;
  /// Kept between calls, to save allocations.
  Values key, choices;
};

} // namespace

Builder::Builder(const Kernel &kernel, const SpaceRequest &request, Reach reach)
    : kernel(kernel), request(request), reach(reach),
      fixedKnobs(std::ranges::count(kernel.knobs, 0, &Knob::group)),
      space(kernel.knobs.size(), fixedKnobs), narrowed(kernel.knobs.size()),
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
  }
}

/// If the user names an unusual inner tile, it may divide none of the offered
/// workgroup tiles. So it is also offered as a workgroup tile.
void Builder::offerEnclosingTiles() {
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

std::vector<int32_t> Builder::valuesOf(size_t knob, const Point &point) const {
  if (const auto &named = narrowed[knob])
    return *named;
  if (request.neutralOnly && kernel.knobs[knob].neutral)
    return {kernel.knobs[knob].neutral(point)};
  std::vector<int32_t> values = kernel.knobs[knob].values(point, reach);
  for (int32_t value : extra[knob])
    if (!std::ranges::count(values, value))
      values.push_back(value);
  return values;
}

bool Builder::admits(size_t knob, const Point &point) {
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

template <typename Visit>
void Builder::extend(Point &point, size_t knob, size_t end,
                     const Visit &visit) {
  if (knob == end) {
    visit(point);
    return;
  }
  for (int32_t value : valuesOf(knob, point)) {
    point[knob] = value;
    if (admits(knob, point))
      extend(point, knob + 1, end, visit);
  }
}

/// Null when the group has no legal choice. Equal groups are one object.
const Space::Group *Builder::buildGroup(Run &run, Point point) {
  choices.clear();
  extend(point, run.begin, run.end, [&](const Point &full) {
    choices.insert(choices.end(), full.begin() + long(run.begin),
                   full.begin() + long(run.end));
  });
  auto [found, isNew] = run.byChoices.try_emplace(choices);
  if (isNew && !choices.empty())
    found->second = space.addGroup({run.begin, run.end - run.begin, choices});
  return found->second;
}

const Space::Group *Builder::groupFor(Run &run, const Point &point) {
  // One knob is quicker to build than to look up.
  if (run.end == run.begin + 1)
    return buildGroup(run, point);
  key.clear();
  for (size_t i = 0; i < fixedKnobs; ++i)
    if (run.dependsOn & knobSet(i))
      key.push_back(point[i]);
  auto [found, isNew] = run.byKey.try_emplace(key);
  if (isNew)
    found->second = buildGroup(run, point);
  return found->second;
}

void Builder::addBlock(const Point &point) {
  Space::Block block{point};
  block.groups.reserve(runs.size());
  for (Run &run : runs) {
    const Space::Group *group = groupFor(run, block.base);
    if (!group)
      return;
    group->apply(0, block.base);
    block.groups.push_back(group);
  }
  space.addBlock(std::move(block));
}

std::vector<Point> sampleLegal(const Kernel &kernel, const Space &space,
                               size_t count, uint64_t seed) {
  constexpr size_t kMostMissesInARow = 2000;
  std::vector<Point> legal;
  Shuffle shuffle(space.size(), seed);
  for (size_t misses = 0; legal.size() < count && misses < kMostMissesInARow;) {
    std::optional<uint64_t> index = shuffle.next();
    if (!index)
      break;
    Point point = space.at(*index);
    misses = kernel.violations(point).empty() ? 0 : misses + 1;
    if (misses == 0)
      legal.push_back(point);
  }
  return legal;
}

BuiltSpace Builder::build() && {
  Point point{};
  extend(point, 0, fixedKnobs, [&](const Point &fixed) { addBlock(fixed); });
  if (space.size() != 0)
    furthest.reset();
  if (space.size() != 0 && kernel.hasRulesOnDemand() &&
      sampleLegal(kernel, space, 1).empty())
    return {.space = Space(kernel.knobs.size(), fixedKnobs),
            .emptiedBy = kernel.violations(space.at(0)).front()};
  return {std::move(space), furthest};
}

bool inNarrowing(const Narrowing &narrowing, const Kernel &kernel,
                 const Point &point) {
  return std::ranges::all_of(narrowing, [&](const auto &knob) {
    return std::ranges::count(knob.second,
                              point[kernel.knobIndex(knob.first)]) != 0;
  });
}

BuiltSpace buildSpace(const Kernel &kernel, const SpaceRequest &request) {
  if (findFamily(kernel.problem.kernel).hasUsersRules &&
      !request.narrowing.empty() &&
      listedPoints(kernel, request.narrowing).size() > kMostReadAtOnce &&
      !kernel.hasRulesOnDemand())
    throw InputError(cat("'space' lists more than ", kMostReadAtOnce,
                         " configs; list so many values under 'knobs'"));
  BuiltSpace usual = Builder(kernel, request, Reach::Usual).build();
  if (usual.space.size() != 0)
    return usual;
  return Builder(kernel, request, Reach::Wide).build();
}

} // namespace xetune
