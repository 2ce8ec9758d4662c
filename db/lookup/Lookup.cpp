#include "db/lookup/Lookup.h"

#include "db/lookup/Nearest.h"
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

static bool answers(const DeviceId &device, const Query &query) {
  if (query.device && query.device->kind != DeviceId::Gpu)
    return device == *query.device;
  if (device.kind == DeviceId::Gpu)
    return !query.device || device.identity == query.device->identity;
  return device.kind == DeviceId::Model;
}

/// Measurements before estimates, then the cache mode that was asked for.
static std::optional<int> preference(const DeviceId &device, CacheMode cache,
                                     const Query &query) {
  if (!answers(device, query))
    return std::nullopt;
  return (device.kind == DeviceId::Model ? 2 : 0) + (cache != query.cache);
}

static bool isStale(const Winner &trial) {
  return std::ranges::any_of(std::array{"lowering", "llvm"}, [&](auto tool) {
    auto found = trial.tools->find(tool);
    return found == trial.tools->end() ||
           found->second != builtInTools().at(tool);
  });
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
  bool estimated = standing.series.device.kind == DeviceId::Model;
  bool stale = isStale(standing) || (estimated && kernel.canEstimate() &&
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

/// Only the name of a series' target is stored, so a target file's results
/// serve that target alone.
static bool isSibling(const std::string &name, const Target &target) {
  auto found = std::ranges::find(builtInTargets(), name, &Target::name);
  return found != builtInTargets().end() &&
         found->architecture.name == target.architecture.name;
}

/// In doublings of a size, as distances are.
static std::optional<double> penalty(const Series &series, const Target &target,
                                     const Query &query) {
  constexpr double kSibling = 0.5, kEachPreference = 0.125;
  bool sameTarget = series.target == target.name;
  if (series.compiler != target.compiler.name ||
      (!sameTarget && !isSibling(series.target, target)))
    return std::nullopt;
  bool sameGpu = sameTarget && answers(series.device, query);
  Query wider = query;
  if (query.device && query.device->kind == DeviceId::Gpu)
    wider.device.reset();
  std::optional<int> place = preference(series.device, series.cache, wider);
  if (!place)
    return std::nullopt;
  return (sameGpu ? 0 : kSibling) + kEachPreference * *place;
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
          .stale = isStale(*from),
          .skippedIllegal = skipped};
}

} // namespace xetune
