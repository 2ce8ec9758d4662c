#include "db/lookup/Lookup.h"

#include "db/lookup/Nearest.h"
#include "db/lookup/Preference.h"
#include "space/RangeModel.h"
#include "space/Ranges.h"
#include "space/Text.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace xetune {

std::string toString(Answer::Source source) {
  static const Strings names = {"measured", "estimated", "nearest", "default"};
  return names[source];
}

std::string describeNeighbour(const Answer &answer, const Target &target) {
  const Series &series = answer.trial.value().series;
  return cat(describe(series.problem),
             series.target == target.name ? "" : " on " + series.target);
}

std::optional<DeviceId> queriedDevice(const std::string &name) {
  if (name == "cpu")
    return cpuDevice();
  if (name != "gpu")
    throw InputError(unknownName("device", name, {"gpu", "cpu"}), "device");
  return std::nullopt;
}

Lookup::Lookup(const std::vector<std::string> &paths) {
  for (const std::string &path : paths)
    if (auto winners = Winners::open(path))
      layers.push_back(std::move(winners));
    else
      absentPaths.push_back(path);
}

int64_t Lookup::version() const {
  int64_t sum = 0;
  for (const auto &layer : layers)
    sum += layer->version();
  return sum;
}

/// Whether the cost model or the target file has changed since an estimate.
static bool isOldEstimate(const Winner &trial, const Kernel &kernel,
                          const Point &point) {
  // An export may have rounded it.
  constexpr double kTolerance = 1e-6;
  double today = kernel.estimate(point, trial.binary).timeUs;
  return std::abs(trial.timeUs / today - 1) > kTolerance;
}

static std::optional<Answer> answerFrom(Winner &standing, const Kernel &kernel,
                                        bool skipped) {
  std::optional<Point> point = kernel.legalPoint(standing.config);
  if (!point)
    return std::nullopt;
  bool estimated = standing.series.device.isEstimate();
  bool stale =
      isStale(*standing.tools) || (estimated && kernel.canEstimate() &&
                                   isOldEstimate(standing, kernel, *point));
  return Answer{.point = *point,
                .source = estimated ? Answer::Estimated : Answer::Measured,
                .timeUs = standing.timeUs,
                .trial = std::move(standing),
                .stale = stale,
                .skippedIllegal = skipped};
}

using Layers = std::span<const std::unique_ptr<Winners>>;

static std::optional<Answer> exactAnswer(Layers layers, const Kernel &kernel,
                                         const Query &query, bool &skipped) {
  std::multimap<int, std::pair<Winner, Winners *>> ranked;
  for (const auto &layer : layers)
    for (Winner &winner : layer->of(kernel.problem, kernel.target)) {
      const Series &series = winner.series;
      if (auto place = preference(series.device, series.cache, query))
        ranked.emplace(*place, std::pair(std::move(winner), layer.get()));
    }
  for (auto &[place, entry] : ranked) {
    auto &[winner, layer] = entry;
    if (auto answer = answerFrom(winner, kernel, skipped))
      return answer;
    skipped = true;
    for (Winner &standing : layer->standings(winner.series))
      if (auto answer = answerFrom(standing, kernel, skipped))
        return answer;
  }
  return std::nullopt;
}

static std::vector<Winners::Near>
neighboursOf(Layers layers, const Kernel &kernel, const Query &query) {
  constexpr size_t kNeighbours = 6;
  std::vector<Winners::Near> all;
  for (const auto &layer : layers)
    std::ranges::move(layer->nearest(kernel.problem, kNeighbours,
                                     [&](const Series &series) {
                                       return penalty(series, kernel.target,
                                                      query);
                                     }),
                      std::back_inserter(all));
  std::ranges::stable_sort(all, {}, &Winners::Near::distance);
  all.resize(std::min(all.size(), kNeighbours));
  return all;
}

Answer Lookup::find(const Kernel &kernel, const Query &query) const {
  bool skipped = false;
  if (!kernel.problem.ranges.empty())
    if (std::optional<Answer> tabled = findTable(kernel, query, skipped))
      return std::move(*tabled);
  if (kernel.problem.isRange()) {
    DispatchTable table =
        defaultTable(kernel, query.kernels.value_or(kUsualKernels));
    return {.point = kernel.toPoint(table.back().config),
            .source = Answer::Default,
            .skippedIllegal = skipped,
            .dispatch = table};
  }
  if (std::optional<Answer> exact = exactAnswer(layers, kernel, query, skipped))
    return std::move(*exact);
  std::vector<Winners::Near> neighbours = neighboursOf(layers, kernel, query);
  auto [point, from] = bestAdapted(kernel, neighbours);
  if (!from)
    return {
        .point = point, .source = Answer::Default, .skippedIllegal = skipped};
  return {.point = point,
          .source = Answer::Nearest,
          .trial = *from,
          .stale = isStale(*from->tools),
          .skippedIllegal = skipped};
}

} // namespace xetune
