#include "tuner/reports/dashboard/SiteData.h"

#include "db/storage/Database.h"
#include "space/Ranges.h"
#include "space/Sources.h"
#include "tuner/history/Winners.h"
#include "tuner/reports/Causes.h"
#include "tuner/reports/Names.h"
#include "tuner/reports/RegressReport.h"
#include "tuner/reports/dashboard/KernelData.h"
#include "tuner/reports/dashboard/RangeData.h"
#include "tuner/reports/dashboard/Search.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <algorithm>
#include <climits>
#include <cmath>

namespace xetune {

constexpr size_t kSparklineRuns = 40;

namespace {
/// What each label recorded, gathered over all series.
struct LabelData {
  std::string recorded;
  /// Each device has tools of its own, and most series share theirs.
  std::vector<Tools> toolsets;
  /// For each track: its row, its index there and its time; then, unless they
  /// are 0 and ok, the index of its tools and its status.
  Json results = Json::array();
};
using Labels = std::map<std::string, LabelData>;
using Names = std::map<Problem, Strings>;
} // namespace

static std::string idOf(const std::string &text) {
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true);
}

static Strings published(Strings causes) {
  for (std::string &cause : causes)
    cause = publishedReason(cause);
  return causes;
}

static Json findingData(const Judged &item) {
  Json all = toJson(*item.track, item.finding);
  Json data;
  for (const char *key :
       {"label", "verdict", "change", "noise", "kind", "since", "accepted"})
    data[key] = std::move(all[key]);
  data["causes"] = published(all["causes"]);
  data["recorded"] = item.track->runs.back().recorded;
  data["current"] = item.finding.current;
  return data;
}

static Json segmentsData(const Judged &item, const Policy &policy) {
  const Track &track = *item.track;
  const Finding &finding = item.finding;
  Json data = Json::array();
  std::optional<Segment> previous;
  for (const Segment &segment : segmentsOf(track, finding)) {
    Json entry = {{"begin", segment.begin},
                  {"end", segment.end},
                  {"timeUs", timeData(segment.mean)}};
    // A drift is fitted as a staircase, whose steps are at no real event.
    if (previous &&
        std::abs(segment.mean / previous->mean - 1) >= policy.minChange &&
        (jumpsAt(track, segment.begin, finding.noise) ||
         (finding.kind == Finding::Step && finding.since == segment.begin))) {
      entry["step"] = segment.mean / previous->mean - 1;
      entry["causes"] = published(differences(track.runs[previous->end - 1],
                                              track.runs[segment.begin],
                                              track.series.device));
    }
    data.push_back(std::move(entry));
    previous = segment;
  }
  return data;
}

static Json trackData(const Judged &item, const Policy &policy) {
  Json runs = Json::array();
  for (const HistoryRun &run : item.track->runs) {
    Json &entry = runs.emplace_back(
        Json::array({run.label, run.recorded.substr(0, run.recorded.find('T')),
                     timeData(run.timeUs)}));
    if (run.status != Status::Ok)
      entry.push_back(toString(run.status));
  }
  return {{"config", item.track->config},
          {"finding", findingData(item)},
          {"accepted", item.track->accepted},
          {"segments", segmentsData(item, policy)},
          {"runs", std::move(runs)}};
}

static Json searchData(std::vector<Trial> trials) {
  std::vector<Trial> newest = newestPerConfig(std::move(trials));
  Json effects = Json::array();
  std::vector<KnobEffect> varied = knobEffects(newest);
  for (const auto &[knob, share, confounded] : varied)
    effects.push_back(
        {{"knob", knob}, {"share", share}, {"confounded", confounded}});
  Json failures = Json::array();
  for (const auto &[status, example, count] : groupFailures(newest))
    failures.push_back({{"status", toString(status)},
                        {"reason", publishedReason(example)},
                        {"count", count}});

  Json configs = Json::array();
  std::ranges::stable_sort(newest, {}, &Trial::recorded);
  for (const Trial &trial : newest) {
    Json values = Json::array();
    for (const KnobEffect &effect : varied) {
      auto found = trial.config.find(effect.knob);
      values.push_back(found == trial.config.end() ? Json()
                                                   : Json(found->second));
    }
    double timeUs = trial.status == Status::Ok ? trial.timeUs.value_or(0) : 0;
    configs.push_back(
        {{"timeUs", timeData(timeUs)}, {"values", std::move(values)}});
  }
  return {{"effects", effects},
          {"fewestForEffects", kFewestTrialsForEffects},
          {"failures", failures},
          {"trials", std::move(configs)}};
}

static Json sparklineData(const Track &track) {
  Json times = Json::array();
  for (const HistoryRun &run :
       std::span(track.runs).last(std::min(kSparklineRuns, track.runs.size())))
    times.push_back(timeData(run.timeUs));
  return times;
}

/// The current tracks come first, the worst first, and then the others from the
/// newest back.
static void sortTracks(std::vector<Judged> &items) {
  std::ranges::stable_sort(items, std::greater(), [](const Judged &item) {
    return item.track->runs.back().recorded;
  });
  std::ranges::stable_sort(items, {}, [](const Judged &item) {
    return item.finding.current ? int(item.finding.verdict) : INT_MAX;
  });
}

/// The series of each revision that the tracks have run, in the order of their
/// first runs. There are several if the kernel's source was edited.
static std::vector<Series> revisionsOf(const Series &series,
                                       const std::vector<Judged> &items) {
  std::map<const Problem *, std::string_view> firstRuns;
  for (const Judged &item : items)
    for (const HistoryRun &run : item.track->runs) {
      auto &first =
          firstRuns.try_emplace(run.problem.get(), run.recorded).first->second;
      first = std::min<std::string_view>(first, run.recorded);
    }
  if (firstRuns.size() < 2)
    return {series};
  std::multimap<std::string_view, const Problem *> ordered;
  for (auto [problem, recorded] : firstRuns)
    ordered.emplace(recorded, problem);
  std::vector<Series> revisions;
  for (auto [recorded, problem] : ordered)
    revisions.emplace_back(series).problem = *problem;
  return revisions;
}

static void addToLabels(Labels &labels, const Track &track, size_t row,
                        size_t index) {
  std::map<std::string_view, std::vector<const HistoryRun *>> byLabel;
  for (const HistoryRun &run : track.runs)
    byLabel[run.label].push_back(&run);
  for (const auto &[name, runs] : byLabel) {
    const HistoryRun &last = *runs.back();
    std::vector<double> times;
    for (const HistoryRun *run : runs)
      if (run->timed() && last.timed() && run->binaryHash == last.binaryHash)
        times.push_back(run->timeUs);
    LabelData &label = labels[last.label];
    label.recorded = std::max(label.recorded, last.recorded);
    auto toolset = size_t(std::ranges::find(label.toolsets, *last.tools) -
                          label.toolsets.begin());
    if (toolset == label.toolsets.size())
      label.toolsets.push_back(*last.tools);
    Json &result = label.results.emplace_back(Json::array());
    result.emplace_back(row);
    result.emplace_back(index);
    result.push_back(timeData(median(times)));
    if (toolset != 0 || last.status != Status::Ok)
      result.insert(result.end(), {toolset, toString(last.status)});
  }
}

/// A row is about one config: the winner, or else the one that was timed last.
/// Its time and its verdict are that config's own.
static Json rowData(const Series &series, const std::optional<Winner> &winner,
                    const std::vector<Judged> &items) {
  Json row = {{"problem", nameOf(series.problem)},
              {"kernel", series.problem.kernel},
              {"target", series.target},
              {"device", series.device.name},
              {"deviceId", series.device.identity},
              {"hardware", hardwareOf(series.device)},
              {"cache", toString(series.cache)},
              {"compiler", series.compiler},
              {"source", series.device.source()},
              {"sourceText", sourceOf(series.device)},
              {"isWinner", winner.has_value()},
              {"config", nullptr},
              {"others", Json::array()}};
  if (winner) {
    row["config"] = winner->config;
    row["timeUs"] = timeData(winner->timeUs);
  }
  for (const Judged &item : items) {
    const Track &track = *item.track;
    row["noises"].push_back(item.finding.noise.deviation());
    if (winner ? track.config == winner->config : &item == items.data()) {
      row["config"] = track.config;
      row["timeUs"] = timeData(item.finding.timeUs.value_or(0));
      row["finding"] = findingData(item);
      row["sparkline"] = sparklineData(track);
    } else if (item.finding.current) {
      row["others"].push_back(
          {{"config", track.config}, {"finding", findingData(item)}});
    }
  }
  return row;
}

/// The timed size of a range that a row stands for.
static int64_t sizeOf(const Series &series) {
  return dispatchRange(series.problem).high;
}

static Strings namesOf(const std::vector<Series> &revisions,
                       const Names &names) {
  std::set<std::string> all;
  for (const Series &series : revisions)
    if (auto found = names.find(unpinned(series.problem)); found != names.end())
      all.insert(found->second.begin(), found->second.end());
  return {all.begin(), all.end()};
}

/// Emits the series' own part, and returns its row of the overview. `range` is
/// the table of which it is a timed size, if any.
static Json emitSeries(Database &database, const Lookup &lookup,
                       const Series &series, const std::vector<Judged> &items,
                       const Dispatch *range, const Names &names,
                       const Policy &policy, const DataSink &emit) {
  std::unique_ptr<Kernel> kernel = tryBind(series);
  // The rules of a target file are not known here.
  const Kernel *judge =
      kernel && kernel->target.name == series.target ? kernel.get() : nullptr;
  Json row = rowData(
      series,
      range ? Winner{.series = series,
                     .config = entryFor(range->table, sizeOf(series)).config,
                     .timeUs = range->timesUs.at(sizeOf(series))}
            : legalWinner(database, lookup, judge, series),
      items);
  std::vector<Series> revisions = revisionsOf(series, items);
  row["id"] = idOf(dump(revisions.front()));
  row["names"] = namesOf(revisions, names);

  std::vector<Trial> trials = database.trials(series);
  bool isEarlierSearch = trials.empty();
  for (size_t i = revisions.size(); trials.empty() && i-- > 0;)
    trials = database.trials(revisions[i]);
  Json part = {{"problem", dump(withoutSources(series.problem))},
               {"isEarlierSearch", isEarlierSearch && !trials.empty()},
               {"tracks", Json::array()}};
  part["search"] = searchData(std::move(trials));
  for (const Judged &item : items)
    part["tracks"].push_back(trackData(item, policy));
  if (kernel) {
    row["work"] = workData(*kernel, series);
    if (!row["config"].is_null())
      part["layout"] = layoutData(*kernel, row["config"].get<Config>());
  }
  emit("series-" + row["id"].get<std::string>(), std::move(part));
  return row;
}

/// Emits the part of a range, whose timed sizes have these `rows`, and returns
/// its entry in the overview. Without a `stored` table, the rows make one up.
static Json emitRange(const std::unique_ptr<Database> &database,
                      const Series &series, const Dispatch *stored,
                      const std::map<int64_t, Json *> &rows,
                      const DataSink &emit) {
  std::string id = idOf(dump(series));
  Dispatch dispatch = stored ? *stored : Dispatch{.series = series};
  for (auto [size, row] : rows) {
    row->update({{"range", id}, {"size", size}});
    // `bench` may have timed it again.
    if (Json time = row->value("timeUs", Json()); !time.is_null())
      dispatch.timesUs[size] = time;
    if (!stored)
      dispatch.table.push_back({.from = size,
                                .to = size,
                                .config = row->at("config").get<Config>()});
  }
  emit("series-" + id, {{"problem", dump(withoutSources(series.problem))},
                        {"range", rangeData(dispatch, database)}});
  return {{"id", id},
          {"problem", nameOf(series.problem)},
          {"sizeName", dispatchSize(series.problem)},
          {"hasTable", stored != nullptr},
          {"kernels", configsOf(dispatch.table).size()}};
}

/// Whether a series is one that the search of its range may have timed.
static bool isSizeOfRange(const Series &series) try {
  return series.problem.isPinned &&
         series.problem == pinnedAt(series.problem, sizeOf(series));
} catch (const InputError &) {
  return false; // Its family is of a later release.
}

SiteSummary emitSiteData(const std::string &path, const Policy &policy,
                         const DataSink &sink) {
  SiteSummary summary{.written = timestamp()};
  auto emit = [&](const std::string &name, Json data) {
    data["written"] = summary.written;
    sink(name, std::move(data));
  };
  auto all = [](const Series &) { return true; };
  std::unique_ptr<Database> database = Database::openToRead(path);
  Lookup lookup({path});
  std::vector<Track> tracks = readTracks(path, all);
  std::vector<std::string> order = orderedLabels(tracks);
  std::vector<Finding> findings = assess(tracks, policy);
  std::map<Series, std::vector<Judged>> bySeries;
  for (size_t i = 0; i < tracks.size(); ++i)
    bySeries[tracks[i].series].push_back(
        {.track = &tracks[i], .finding = findings[i]});
  std::set<Series> shown;
  for (const auto &[series, items] : bySeries)
    std::ranges::move(revisionsOf(series, items),
                      std::inserter(shown, shown.end()));
  std::map<Series, Dispatch> tables;
  Names names;
  if (database) {
    for (const Dispatch &dispatch : database->tables())
      tables[dispatch.series] = dispatch;
    for (const Series &series : database->allSeries())
      if (!shown.contains(series) && !tables.contains(series))
        bySeries[series];
    for (const auto &[problem, name] : database->namings())
      names[problem].push_back(name);
  }

  // Each timed size of a range has a row, with its own history and search. The
  // overview shows them as one.
  std::vector<Json> rows;
  rows.reserve(bySeries.size());
  std::map<Series, std::map<int64_t, Json *>> sizes;
  Labels labels;
  auto tableOf = [&](const Series &range) -> const Dispatch * {
    return tables.contains(range) ? &tables.at(range) : nullptr;
  };
  for (auto &[series, items] : bySeries) {
    sortTracks(items);
    for (size_t i = 0; i < items.size(); ++i)
      addToLabels(labels, *items[i].track, rows.size(), i);
    bool isSize = isSizeOfRange(series);
    const Dispatch *table = isSize ? tableOf(withoutPin(series)) : nullptr;
    bool isInTable = table && table->timesUs.contains(sizeOf(series));
    Json &row = rows.emplace_back(emitSeries(*database, lookup, series, items,
                                             isInTable ? table : nullptr, names,
                                             policy, emit));
    summary.pages[series] = row["id"];
    if (isInTable || (isSize && !table && !row["config"].is_null()))
      sizes[withoutPin(series)][sizeOf(series)] = &row;
  }
  Json ranges = Json::array();
  for (const auto &[series, own] : sizes)
    if (const Dispatch *table = tableOf(series); table || own.size() > 1)
      summary.pages[series] = ranges.emplace_back(
          emitRange(database, series, table, own, emit))["id"];

  Json labelList = Json::array();
  for (const std::string &name : order) {
    LabelData &label = labels[name];
    for (Tools &tools : label.toolsets)
      for (auto &[tool, version] : tools)
        version = publishedReason(version);
    emit("label-" + idOf(name),
         {{"toolsets", label.toolsets}, {"results", std::move(label.results)}});
    labelList.push_back(
        {{"name", name}, {"id", idOf(name)}, {"recorded", label.recorded}});
  }
  Coverage coverage = coverageOf(tracks, order.empty() ? "" : order.back());
  emit("overview",
       {{"minChange", policy.minChange},
        {"covered", coverage.covered},
        {"total", coverage.total + countUntracked(path, all, tracks)},
        {"labels", std::move(labelList)},
        {"ranges", std::move(ranges)},
        {"rows", std::move(rows)}});
  summary.series = bySeries.size();
  summary.labels = order.size();
  return summary;
}

} // namespace xetune
