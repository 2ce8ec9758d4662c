#include "space/Explain.h"

#include "space/Error.h"
#include "space/Likeliest.h"
#include "space/Text.h"

#include <algorithm>

namespace xetune {

std::vector<Ranked> bestLegal(const Kernel &kernel, const Space &space,
                              size_t count) {
  constexpr size_t kSample = 32;
  if (!kernel.hasRulesOnDemand())
    return bestConfigs(space, modelCost(kernel), count);
  std::vector<Ranked> best;
  for (const Point &point :
       sampleLegal(kernel, space, std::max(count, kSample)))
    best.push_back({.cost = kernel.estimate(point).timeUs, .point = point});
  std::ranges::stable_sort(best, {}, &Ranked::cost);
  best.resize(std::min(count, best.size()));
  return best;
}

Explanation explain(const Kernel &kernel, const Config &typed) {
  Point point = kernel.withNeutrals(kernel.toPoint(typed));
  std::vector<Violation> reasons = kernel.violations(point);
  if (!reasons.empty() || !kernel.unsetKnobs(point))
    return {point, reasons};

  SpaceRequest request{.neutralOnly = true};
  for (const auto &[knob, value] : typed)
    request.narrowing[knob] = {value};
  BuiltSpace built = buildSpace(kernel, request);
  if (built.emptiedBy)
    return {point, {*built.emptiedBy}};
  return {bestLegal(kernel, built.space, 1).front().point, {}};
}

std::optional<Point> nearestLegal(const Kernel &kernel, const Point &typed) {
  // A neutral value that follows from other knobs is left to follow them.
  Point wanted = kernel.withNeutrals(kernel.toPoint({}));
  for (size_t knob = 0; knob < kernel.knobs.size(); ++knob)
    if (typed[knob] != kUnset)
      wanted[knob] = typed[knob];
  BuiltSpace built = buildSpace(kernel, {.include = wanted});
  std::optional<Point> nearest = built.space.nearest(wanted);
  if (nearest && !kernel.violations(*nearest).empty())
    return defaultConfig(kernel, built);
  return nearest;
}

Point defaultConfig(const Kernel &kernel) {
  return defaultConfig(kernel, buildLikeliest(kernel));
}

Point defaultConfig(const Kernel &kernel, const BuiltSpace &built) {
  const auto &[space, emptiedBy] = built;
  if (emptiedBy)
    throw CandidateError(Status::CompileError,
                         cat("no config is legal [", emptiedBy->rule,
                             "]: ", emptiedBy->message));
  return bestLegal(kernel, space, 1).front().point;
}

std::string summaryOf(const Kernel &kernel, const Point &point) {
  std::string text = kernel.summary(point);
  for (size_t i = 0; const Knob &knob : kernel.knobs)
    if (int32_t value = point[i++]; knob.neutral && value != kUnset &&
                                    value != knob.neutral(point) &&
                                    text.find(knob.name + " ") == text.npos)
      text += cat(", ", knob.name, " ", value);
  return text;
}

} // namespace xetune
