#include "space/ListedValues.h"

#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>

namespace xetune {

void checkCombinations(double count) {
  if (count > kMaxCombinations)
    throw InputError(cat("the knobs have more than ", kMaxCombinations,
                         " combinations; list fewer values"),
                     "knobs");
}

static std::vector<int32_t> valuesOf(const Knob &knob,
                                     const Narrowing &narrowing) {
  auto named = narrowing.find(knob.name);
  if (named == narrowing.end())
    return knob.values({}, Reach::Usual);
  return {named->second.begin(), named->second.end()};
}

std::vector<Point> listedPoints(const Kernel &kernel,
                                const Narrowing &narrowing) {
  std::vector<std::vector<int32_t>> lists;
  double combinations = 1;
  for (const Knob &knob : kernel.knobs)
    combinations *=
        double(lists.emplace_back(valuesOf(knob, narrowing)).size());
  checkCombinations(combinations);

  std::vector<Point> points;
  for (size_t index = 0; index < size_t(combinations); ++index) {
    Point point{};
    for (size_t rest = index, knob = lists.size(); knob-- > 0;
         rest /= lists[knob].size())
      point[knob] = lists[knob][rest % lists[knob].size()];
    auto allows = [&](const Rule &rule) {
      return rule.name != kConstraintRule || rule.holds(point, nullptr);
    };
    if (std::ranges::all_of(kernel.rules, allows))
      points.push_back(point);
  }
  return points;
}

} // namespace xetune
