#include "space/Explain.h"

#include "space/Error.h"
#include "space/Ranking.h"
#include "space/Text.h"

namespace xetune {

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
  return {bestConfigs(built.space, modelCost(kernel), 1).front().point, {}};
}

std::optional<Point> nearestLegal(const Kernel &kernel, const Point &typed) {
  // A neutral value that follows from other knobs is left to follow them.
  Point wanted = kernel.withNeutrals(kernel.toPoint({}));
  for (size_t knob = 0; knob < kernel.knobs.size(); ++knob)
    if (typed[knob] != kUnset)
      wanted[knob] = typed[knob];
  return buildSpace(kernel, {.include = wanted}).space.nearest(wanted);
}

Point defaultConfig(const Kernel &kernel) {
  return defaultConfig(kernel, buildSpace(kernel));
}

Point defaultConfig(const Kernel &kernel, const BuiltSpace &built) {
  const auto &[space, emptiedBy] = built;
  if (emptiedBy)
    throw CandidateError(Status::CompileError,
                         cat("no config is legal [", emptiedBy->rule,
                             "]: ", emptiedBy->message));
  return bestConfigs(space, modelCost(kernel), 1).front().point;
}

} // namespace xetune
