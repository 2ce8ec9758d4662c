#include "db/lookup/Lookup.h"

#include "db/lookup/Nearest.h"
#include "db/lookup/Preference.h"
#include "db/lookup/Tables.h"
#include "space/Ranges.h"
#include "space/Text.h"

#include <algorithm>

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

/// Gives each config the knobs that were added since it was stored. False if
/// one is illegal today.
static bool complete(DispatchTable &table, const Kernel &kernel) {
  return std::ranges::all_of(table, [&](DispatchEntry &entry) {
    std::optional<Point> point = kernel.legalPoint(entry.config);
    if (point && entry.config.size() != kernel.knobs.size())
      entry.config = kernel.toConfig(*point);
    return point.has_value();
  });
}

static std::optional<Answer> answerFrom(StoredTable &stored,
                                        const Kernel &kernel) {
  auto &[winner, table, timesUs, isOwn, layer] = stored;
  if (!complete(table, kernel))
    return std::nullopt;
  const DispatchEntry &served =
      entryFor(table, dispatchRange(kernel.problem).high);
  Answer answer{.point = kernel.toPoint(served.config),
                .source = Answer::Nearest,
                .stale = isStale(*winner.tools)};
  if (bool estimated = winner.series.device.isEstimate(); isOwn) {
    answer.source = estimated ? Answer::Estimated : Answer::Measured;
    answer.timesUs = std::move(timesUs);
    if (winner.timeUs > 0)
      answer.timeUs = winner.timeUs;
    // A range's table does not keep the binary that an estimate rests on.
    answer.stale |=
        estimated && !winner.series.problem.isRange() && kernel.canEstimate() &&
        !isSameEstimate(winner.timeUs,
                        kernel.estimate(answer.point, winner.binary).timeUs);
  }
  answer.dispatch = kernel.problem.isPinned
                        ? tableOf(kernel.problem, served.config)
                        : std::move(table);
  answer.trial = std::move(winner);
  return answer;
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

/// For a problem of which nothing is stored.
static Answer guess(Layers layers, const Kernel &kernel, const Query &query) {
  if (kernel.problem.isRange()) {
    DispatchTable table =
        defaultTable(kernel, query.kernels.value_or(kUsualKernels));
    return {.point = kernel.toPoint(table.back().config),
            .source = Answer::Default,
            .dispatch = table};
  }
  std::vector<Winners::Near> neighbours = neighboursOf(layers, kernel, query);
  auto [point, from] = bestAdapted(kernel, neighbours);
  return {.point = point,
          .source = from ? Answer::Nearest : Answer::Default,
          .trial = from ? std::optional(*from) : std::nullopt,
          .stale = from && isStale(*from->tools),
          .dispatch = tableOf(kernel.problem, kernel.toConfig(point))};
}

Answer Lookup::find(const Kernel &kernel, const Query &query) const {
  std::optional<Answer> answer;
  bool skipped = false;
  for (StoredTable &stored : storedTables(layers, kernel, query)) {
    answer = answerFrom(stored, kernel);
    if (answer)
      break;
    skipped |= stored.isOwn;
    if (stored.layer)
      for (Winner &beaten : stored.layer->standings(stored.winner.series))
        if (StoredTable next = asTable(std::move(beaten)); !answer)
          answer = answerFrom(next, kernel);
    if (answer)
      break;
  }
  if (!answer)
    answer = guess(layers, kernel, query);
  answer->skippedIllegal = skipped;
  return std::move(*answer);
}

} // namespace xetune
