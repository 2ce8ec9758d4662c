#include "db/lookup/Tables.h"

#include "db/lookup/Preference.h"
#include "space/Prediction.h"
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

/// Keeps the kernels of a range's table that serve it best. Only they have been
/// verified and have kept their code, but every trial helps to predict their
/// times. `layer` has those, unless the table is another range's or GPU's.
static void keepFewer(Dispatch &dispatch, const Problem &range,
                      const Target &target, const Query &query,
                      Winners *layer) {
  RangeModel model(range, target, query.sizeWeights);
  const Kernel &kernel = model.at(dispatchRange(range).high);
  std::map<Point, Curve> curves;
  for (const Config &config : configsOf(dispatch.table)) {
    std::optional<Point> point = kernel.legalPoint(config);
    if (!point)
      return; // The caller passes the table over.
    curves[*point] = model.estimate(*point);
  }
  std::vector<Observation> observations;
  std::map<std::pair<int64_t, Point>, double> times;
  for (Series series = dispatch.series; auto [size, time] : dispatch.timesUs) {
    if (!layer)
      break;
    series.problem = pinnedAt(range, size);
    for (const Trial &trial : layer->trials(series)) {
      std::optional<Point> point = kernel.legalPoint(trial.config);
      if (!point || trial.tools != dispatch.tools)
        continue;
      observations.push_back({size, *point, trial.timeUs, trial.binary});
      if (trial.timeUs && !trial.verification.empty())
        times[{size, *point}] = *trial.timeUs;
    }
    times[{size, *kernel.legalPoint(entryFor(dispatch.table, size).config)}] =
        time;
  }
  Predictions predicted = predict(model, observations);
  for (size_t i = 0; i < predicted.points.size(); ++i)
    if (curves.contains(predicted.points[i]))
      curves[predicted.points[i]] = predicted.curves[i];

  Predictions own;
  for (auto &[point, curve] : curves) {
    own.points.push_back(point);
    own.curves.push_back(std::move(curve));
  }
  dispatch.table =
      model.table(own.points, model.cover(own.curves, *query.kernels));
  dispatch.timesUs.clear();
  for (const auto &[where, time] : times)
    if (kernel.toPoint(entryFor(dispatch.table, where.first).config) ==
        where.second)
      dispatch.timesUs[where.first] = time;
}

StoredTable asTable(Winner winner, Winners *layer) {
  DispatchTable table = tableOf(winner.series.problem, winner.config);
  return {
      .winner = std::move(winner), .table = std::move(table), .layer = layer};
}

/// `problem` is a range, which may be pinned.
static std::optional<StoredTable>
asTable(const Dispatch &stored, Winners &layer, const Problem &problem,
        const Target &target, const Query &query) {
  const Series &series = stored.series;
  Problem range = unpinned(problem);
  std::optional<DispatchTable> table = partFor(range, stored);
  if (!table)
    return std::nullopt;
  bool isOwn = series.problem == range && series.target == target.name &&
               preference(series.device, series.cache, query);
  Dispatch part = stored;
  part.table = std::move(*table);
  if (query.kernels && configsOf(part.table).size() > *query.kernels)
    keepFewer(part, range, target, query, isOwn ? &layer : nullptr);
  int64_t size = dispatchRange(problem).high;
  bool isTimed = part.timesUs.contains(size) &&
                 (problem.isRange() || problem == pinnedAt(problem, size));
  return StoredTable{.winner = {.series = series,
                                .config = entryFor(part.table, size).config,
                                .tools = std::make_shared<Tools>(part.tools),
                                .timeUs = isTimed ? part.timesUs.at(size) : 0},
                     .table = part.table,
                     .timesUs = part.timesUs,
                     .isOwn = isOwn};
}

/// A quick test that rules out most ranges.
static bool mayHold(const Problem &range, const Problem &plain) {
  auto isRanged = [&](const std::string &key) {
    return std::ranges::any_of(
        range.ranges, [&](const auto &each) { return each.second.key == key; });
  };
  return range.kernel == plain.kernel &&
         std::ranges::all_of(plain.keys, [&](const auto &key) {
           auto own = range.keys.find(key.first);
           return own == range.keys.end() || own->second == key.second ||
                  isRanged(key.first);
         });
}

/// The config that serves a plain problem's size in a range's table. It has no
/// time, since the range's were taken on code for any size.
static std::optional<StoredTable> entryOfRange(const Dispatch &stored,
                                               Winners &layer,
                                               const Kernel &kernel,
                                               const Query &query) {
  const Problem &range = stored.series.problem;
  std::optional<Problem> at = mayHold(range, kernel.problem)
                                  ? pinnedLike(range, kernel.problem)
                                  : std::nullopt;
  std::optional<StoredTable> found =
      at ? asTable(stored, layer, *at, kernel.target, query) : std::nullopt;
  if (!found || !kernel.legalPoint(found->winner.config))
    return std::nullopt;
  found->table = tableOf(kernel.problem, found->winner.config);
  found->winner.timeUs = 0;
  found->timesUs.clear();
  return found;
}

std::vector<StoredTable> storedTables(Layers layers, const Kernel &kernel,
                                      const Query &query) {
  enum Tier { OwnTable, OtherTable, OneSize };
  const Problem &problem = kernel.problem;
  std::multimap<std::pair<Tier, double>, StoredTable> ranked;
  if (!problem.isRange())
    for (const auto &layer : layers)
      for (Winner &winner : layer->of(problem, kernel.target))
        if (auto place =
                preference(winner.series.device, winner.series.cache, query))
          ranked.emplace(std::pair(OneSize, *place),
                         asTable(std::move(winner), layer.get()));
  bool isPlain = problem.ranges.empty();
  if (!isPlain || ranked.empty())
    for (const auto &layer : layers)
      for (auto tables = layer->tables(); const Dispatch &stored : *tables)
        if (auto distance = penalty(stored.series, kernel.target, query))
          if (std::optional<StoredTable> table =
                  isPlain
                      ? entryOfRange(stored, *layer, kernel, query)
                      : asTable(stored, *layer, problem, kernel.target, query))
            ranked.emplace(
                std::pair(table->isOwn ? OwnTable : OtherTable, *distance),
                *table);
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
    for (auto tables = layer->tables(); const Dispatch &stored : *tables)
      if (int64_t width = stored.table.back().to - stored.table.front().from;
          width > most && penalty(stored.series, target, query) &&
          differOnlyInEnds(range, stored.series.problem)) {
        most = width;
        widest = stored.series.problem;
      }
  return widest;
}

} // namespace xetune
