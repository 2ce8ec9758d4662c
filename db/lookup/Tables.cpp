// The part of `Lookup` that answers for a range.
#include "db/lookup/Lookup.h"
#include "db/lookup/Preference.h"
#include "space/RangeModel.h"
#include "space/Ranges.h"

namespace xetune {

static bool differOnlyInEnds(const Problem &range, Problem other) {
  for (auto &[name, ends] : other.ranges) {
    auto own = range.ranges.find(name);
    if (own == range.ranges.end())
      return false;
    ends.low = own->second.low;
    ends.high = own->second.high;
  }
  return unpinned(std::move(other)) == range;
}

/// The part of a table that serves a range, if it has all of that.
static std::optional<DispatchTable> partFor(const Problem &range,
                                            const Dispatch &stored) {
  const Problem &other = stored.series.problem;
  if (!differOnlyInEnds(range, other) ||
      dispatchSize(other) != dispatchSize(range))
    return std::nullopt;
  const Range &ends = range.ranges.at(dispatchSize(range));
  if (stored.table.front().from > ends.low ||
      stored.table.back().to < ends.high)
    return std::nullopt;
  DispatchTable part;
  for (const DispatchEntry &entry : stored.table)
    if (entry.to >= ends.low && entry.from <= ends.high)
      part.push_back({.from = std::max(entry.from, ends.low),
                      .to = std::min(entry.to, ends.high),
                      .config = entry.config});
  return part;
}

/// Gives each config the knobs that were added since. False if one is illegal.
static bool complete(DispatchTable &table, const Kernel &kernel) {
  return std::ranges::all_of(table, [&](DispatchEntry &entry) {
    std::optional<Point> point = kernel.legalPoint(entry.config);
    if (point)
      entry.config = kernel.toConfig(*point);
    return point.has_value();
  });
}

static DispatchTable withFewer(const DispatchTable &table, const Kernel &kernel,
                               size_t count) {
  RangeModel model(kernel.problem, kernel.target);
  std::vector<Point> points;
  std::vector<Curve> curves;
  for (const Config &config : configsOf(table))
    curves.push_back(
        model.estimate(points.emplace_back(kernel.toPoint(config))));
  return model.table(points, model.cover(curves, count));
}

static Answer answerFrom(const Dispatch &stored, DispatchTable table,
                         bool isOwn, const Kernel &kernel, const Query &query) {
  if (query.kernels && configsOf(table).size() > *query.kernels) {
    table = withFewer(table, kernel, *query.kernels);
    isOwn = false;
  }
  const Problem &problem = kernel.problem;
  int64_t size = runTimeSizes(problem).at(dispatchSize(problem));
  Config config = entryFor(table, size).config;
  Answer answer{.point = kernel.toPoint(config),
                .source = Answer::Nearest,
                .trial = Winner{.series = stored.series,
                                .config = config,
                                .tools = std::make_shared<Tools>(stored.tools)},
                .stale = isStale(stored.tools)};
  if (problem.isRange())
    answer.dispatch = std::move(table);
  if (!isOwn)
    return answer;
  answer.source =
      stored.series.device.isEstimate() ? Answer::Estimated : Answer::Measured;
  answer.timesUs = stored.timesUs;
  if (stored.timesUs.contains(size) &&
      (problem.isRange() || problem == pinnedAt(problem, size)))
    answer.timeUs = answer.trial->timeUs = stored.timesUs.at(size);
  return answer;
}

std::optional<Answer> Lookup::findTable(const Kernel &kernel,
                                        const Query &query,
                                        bool &skipped) const {
  Problem range = unpinned(kernel.problem);
  // A table of its own comes before a wider range's, or a sibling GPU's.
  std::multimap<std::pair<bool, double>, Dispatch> ranked;
  for (const auto &layer : layers)
    for (Dispatch &stored : layer->tables()) {
      const Series &series = stored.series;
      bool isOwn = series.problem == range &&
                   series.target == kernel.target.name &&
                   preference(series.device, series.cache, query);
      if (std::optional<double> distance =
              penalty(series, kernel.target, query))
        ranked.emplace(std::pair(!isOwn, *distance), std::move(stored));
    }
  for (const auto &[rank, stored] : ranked) {
    std::optional<DispatchTable> table = partFor(range, stored);
    if (!table)
      continue;
    if (!complete(*table, kernel)) {
      skipped |= !rank.first;
      continue;
    }
    Answer answer =
        answerFrom(stored, std::move(*table), !rank.first, kernel, query);
    answer.skippedIllegal = skipped;
    return answer;
  }
  return std::nullopt;
}

std::optional<Problem> Lookup::tunedRange(const Problem &range,
                                          const Target &target,
                                          const Query &query) const {
  std::optional<Problem> widest;
  int64_t most = 0;
  for (const auto &layer : layers)
    for (const Dispatch &stored : layer->tables())
      if (int64_t width = stored.table.back().to - stored.table.front().from;
          width > most && penalty(stored.series, target, query) &&
          differOnlyInEnds(range, stored.series.problem)) {
        most = width;
        widest = stored.series.problem;
      }
  return widest;
}

} // namespace xetune
