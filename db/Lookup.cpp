#include "db/Lookup.h"

#include "space/Explain.h"
#include "space/SpaceBuilder.h"

#include <algorithm>

namespace xetune {

std::string toString(Answer::Source source) {
  static const Words names = {"measured", "estimated", "nearest", "default"};
  return names[source];
}

Lookup::Lookup(const std::vector<std::string> &paths) {
  for (const std::string &path : paths)
    if (auto database = Database::openToRead(path))
      layers.push_back(std::move(database));
}

static bool answers(const Series &series, const Kernel &kernel,
                    const Query &query) {
  if (series.target != kernel.target.name)
    return false;
  if (query.device && query.device->kind != DeviceId::Gpu)
    return series.device == *query.device;
  if (series.device.kind == DeviceId::Gpu)
    return !query.device || series.device.identity == query.device->identity;
  return series.device.kind == DeviceId::Model;
}

static bool isStale(const Trial &trial) {
  return std::ranges::any_of(Words{"lowering", "llvm"}, [&](const auto &tool) {
    auto found = trial.tools.find(tool);
    return found == trial.tools.end() ||
           found->second != builtInTools().at(tool);
  });
}

static std::optional<Answer> exactAnswer(Database &database,
                                         const Series &series,
                                         const Kernel &kernel, bool &skipped) {
  auto answerFrom = [&](const Standing &standing) -> std::optional<Answer> {
    std::optional<Point> point = kernel.legalPoint(standing.trial.config);
    skipped |= !point;
    if (!point)
      return std::nullopt;
    bool estimated = series.device.kind == DeviceId::Model;
    return Answer{*point,
                  estimated ? Answer::Estimated : Answer::Measured,
                  standing.timeUs,
                  standing.trial,
                  isStale(standing.trial),
                  skipped};
  };
  std::optional<Standing> winner = database.winner(series);
  if (!winner)
    return std::nullopt;
  if (auto answer = answerFrom(*winner))
    return answer;
  for (const Standing &standing : database.standings(series))
    if (auto answer = answerFrom(standing))
      return answer;
  return std::nullopt;
}

Answer Lookup::find(const Kernel &kernel, const Query &query) {
  auto accept = [&](const Series &series) {
    return answers(series, kernel, query);
  };

  std::vector<std::pair<Series, Database *>> exact;
  for (auto &layer : layers)
    for (Series &series : layer->seriesOf(kernel.problem))
      if (accept(series))
        exact.emplace_back(std::move(series), layer.get());
  std::ranges::stable_sort(exact, {}, [&](const auto &entry) {
    return std::pair(entry.first.device.kind == DeviceId::Model,
                     entry.first.cache != query.cache);
  });
  bool skipped = false;
  for (auto &[series, database] : exact)
    if (auto answer = exactAnswer(*database, series, kernel, skipped))
      return *answer;

  std::optional<Trial> nearest;
  double best = INFINITY;
  for (auto &layer : layers)
    for (auto &[series, distance] :
         layer->neighbours(kernel.problem, 1, accept))
      if (auto winner = layer->winner(series); winner && distance < best) {
        best = distance;
        nearest = winner->trial;
      }
  if (!nearest)
    return {.point = defaultConfig(kernel),
            .source = Answer::Default,
            .skippedIllegal = skipped};

  Config known = nearest->config;
  std::erase_if(known, [&](const auto &knob) {
    return !std::ranges::count(kernel.knobs, knob.first, &Knob::name);
  });
  Point wanted = kernel.withNeutrals(kernel.toPoint(known));
  return {buildSpace(kernel).space.nearest(wanted).value(),
          Answer::Nearest,
          std::nullopt,
          nearest,
          isStale(*nearest),
          skipped};
}

} // namespace xetune
