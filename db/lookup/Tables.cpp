#include "db/lookup/Tables.h"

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

DispatchTable withFewer(const DispatchTable &table, const Kernel &kernel,
                        size_t count) {
  RangeModel model(unpinned(kernel.problem), kernel.target);
  std::vector<Point> points;
  std::vector<Curve> curves;
  for (const Config &config : configsOf(table))
    curves.push_back(
        model.estimate(points.emplace_back(kernel.toPoint(config))));
  return model.table(points, model.cover(curves, count));
}

StoredTable asTable(Winner winner, Winners *layer) {
  DispatchTable table = tableOf(winner.series.problem, winner.config);
  return {
      .winner = std::move(winner), .table = std::move(table), .layer = layer};
}

static std::optional<StoredTable>
asTable(const Dispatch &stored, const Kernel &kernel, const Query &query) {
  const Problem &problem = kernel.problem;
  const Series &series = stored.series;
  std::optional<DispatchTable> part = partFor(unpinned(problem), stored);
  if (!part)
    return std::nullopt;
  int64_t size = dispatchRange(problem).high;
  bool isTimed = stored.timesUs.contains(size) &&
                 (problem.isRange() || problem == pinnedAt(problem, size));
  return StoredTable{
      .winner = {.series = series,
                 .config = entryFor(*part, size).config,
                 .tools = std::make_shared<Tools>(stored.tools),
                 .timeUs = isTimed ? stored.timesUs.at(size) : 0},
      .table = *part,
      .timesUs = stored.timesUs,
      .isOwn = series.problem == unpinned(problem) &&
               series.target == kernel.target.name &&
               preference(series.device, series.cache, query)};
}

std::vector<StoredTable> storedTables(Layers layers, const Kernel &kernel,
                                      const Query &query) {
  enum Tier { OwnTable, OtherTable, OneSize };
  const Problem &problem = kernel.problem;
  std::multimap<std::pair<Tier, double>, StoredTable> ranked;
  for (const auto &layer : layers) {
    if (!problem.ranges.empty())
      for (const Dispatch &stored : layer->tables())
        if (auto distance = penalty(stored.series, kernel.target, query))
          if (std::optional<StoredTable> table = asTable(stored, kernel, query))
            ranked.emplace(
                std::pair(table->isOwn ? OwnTable : OtherTable, *distance),
                *table);
    if (!problem.isRange())
      for (Winner &winner : layer->of(problem, kernel.target))
        if (auto place =
                preference(winner.series.device, winner.series.cache, query))
          ranked.emplace(std::pair(OneSize, *place),
                         asTable(std::move(winner), layer.get()));
  }
  std::vector<StoredTable> all;
  for (auto &[rank, table] : ranked)
    all.push_back(std::move(table));
  return all;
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
