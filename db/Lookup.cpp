#include "db/Lookup.h"

#include "space/Explain.h"
#include "space/SpaceBuilder.h"
#include "space/Text.h"

#include <algorithm>
#include <span>

namespace xetune {

std::string toString(Answer::Source source) {
  static const Words names = {"measured", "estimated", "nearest", "default"};
  return names[source];
}

std::optional<DeviceId> queriedDevice(const std::string &name) {
  if (name == "cpu")
    return cpuDevice();
  if (name != "gpu")
    throw InputError(unknownWord("device", name, {"gpu", "cpu"}), "device");
  return std::nullopt;
}

Lookup::Lookup(const std::vector<std::string> &paths) {
  for (const std::string &path : paths)
    if (auto winners = Winners::open(path))
      layers.push_back(std::move(winners));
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

static std::optional<Answer> answerFrom(Winner &standing, const Kernel &kernel,
                                        bool skipped) {
  std::optional<Point> point = kernel.legalPoint(standing.config);
  if (!point)
    return std::nullopt;
  bool estimated = standing.series.device.kind == DeviceId::Model;
  bool stale = isStale(standing);
  return Answer{
      *point,          estimated ? Answer::Estimated : Answer::Measured,
      standing.timeUs, std::move(standing),
      stale,           skipped};
}

using Layers = std::span<const std::unique_ptr<Winners>>;

static std::optional<Answer> exactAnswer(Layers layers, const Kernel &kernel,
                                         const Query &query, bool &skipped) {
  std::multimap<int, std::pair<Winner, Winners *>> ranked;
  for (const auto &layer : layers)
    for (Winner &winner : layer->of(kernel.problem, kernel.target.name)) {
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

static std::optional<Winner> nearestTrial(Layers layers, const Kernel &kernel,
                                          const Query &query) {
  std::optional<Winners::Near> best;
  for (const auto &layer : layers) {
    auto near = layer->nearest(kernel.problem, kernel.target.name,
                               [&](const DeviceId &device, CacheMode cache) {
                                 return preference(device, cache, query);
                               });
    if (near && (!best || std::pair(near->distance, near->preference) <
                              std::pair(best->distance, best->preference)))
      best = std::move(near);
  }
  return best ? std::optional(std::move(best->winner)) : std::nullopt;
}

/// Whether the space has the point, which spares building the space.
static bool isWorthTrying(const Point &point, const Kernel &kernel) {
  if (kernel.unsetKnobs(point) || !kernel.violations(point).empty())
    return false;
  for (size_t i = 0; i < kernel.knobs.size(); ++i)
    if (!std::ranges::count(kernel.knobs[i].values(point, Reach::Usual),
                            point[i]))
      return false;
  return true;
}

/// The config among those worth trying here that is most like another
/// problem's.
static Point adapt(Config config, const Kernel &kernel) {
  std::erase_if(config, [&](const auto &knob) {
    const auto &[name, value] = knob;
    return !std::ranges::count(kernel.knobs, name, &Knob::name) || value < 0 ||
           value > INT32_MAX;
  });
  Point wanted = kernel.withNeutrals(kernel.toPoint(config));
  if (isWorthTrying(wanted, kernel))
    return wanted;
  std::optional<Point> nearest = buildSpace(kernel).space.nearest(wanted);
  return nearest ? *nearest : defaultConfig(kernel);
}

Answer Lookup::find(const Kernel &kernel, const Query &query) const {
  bool skipped = false;
  if (std::optional<Answer> exact = exactAnswer(layers, kernel, query, skipped))
    return std::move(*exact);
  if (std::optional<Winner> trial = nearestTrial(layers, kernel, query))
    return {.point = adapt(trial->config, kernel),
            .source = Answer::Nearest,
            .trial = trial,
            .stale = isStale(*trial),
            .skippedIllegal = skipped};
  return {.point = defaultConfig(kernel),
          .source = Answer::Default,
          .skippedIllegal = skipped};
}

} // namespace xetune
