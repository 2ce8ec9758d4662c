#include "space/SpaceBuilder.h"

#include "space/BlockBuilder.h"
#include "space/Error.h"
#include "space/Family.h"
#include "space/ListedValues.h"
#include "space/Text.h"

#include <algorithm>

namespace xetune {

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

static BuiltSpace build(const Kernel &kernel, const SpaceRequest &request,
                        Reach reach) {
  BlockBuilder builder(kernel, request, reach);
  Space &space = builder.space;
  builder.forEachChoice({}, 0, builder.fixedKnobs, [&](const Point &tiling) {
    if (std::optional<Space::Block> block = builder.blockOf(tiling))
      space.addBlock(std::move(*block));
  });
  if (space.size() == 0)
    return {.space = std::move(space), .emptiedBy = builder.furthest};
  if (kernel.hasRulesOnDemand() && sampleLegal(kernel, space, 1).empty())
    return {.space = Space(kernel.knobs.size(), builder.fixedKnobs),
            .emptiedBy = kernel.violations(space.at(0)).front()};
  return {.space = std::move(space)};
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
  BuiltSpace usual = build(kernel, request, Reach::Usual);
  if (usual.space.size() != 0)
    return usual;
  return build(kernel, request, Reach::Wide);
}

} // namespace xetune
