#include "tuner/dashboard/SiteData.h"

#include "db/Database.h"
#include "tuner/dashboard/KernelData.h"
#include "tuner/dashboard/Search.h"
#include "tuner/history/Causes.h"
#include "tuner/history/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <algorithm>
#include <cmath>

namespace xetune {

constexpr size_t kSparklineRuns = 40;

namespace {
/// What each label recorded, gathered over all series.
struct LabelData {
  std::string recorded;
  Tools tools;
  /// For each track: its row, its index there, its time and its status.
  Json results = Json::array();
};
using Labels = std::map<std::string, LabelData>;
} // namespace

static std::string idOf(const std::string &text) {
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true);
}

/// To the nanosecond, which keeps the files small.
static Json timeData(double timeUs) {
  return timeUs > 0 ? Json(std::max(1.0, std::round(timeUs * 1e3)) / 1e3)
                    : Json();
}

static Json findingData(const Judged &item) {
  Json all = toJson(*item.track, item.finding);
  Json data;
  for (const char *key : {"label", "verdict", "change", "noise", "kind",
                          "since", "causes", "accepted"})
    data[key] = std::move(all[key]);
  return data;
}

static Json levelsData(const Judged &item, const Policy &policy) {
  const Track &track = *item.track;
  Json data = Json::array();
  std::optional<Level> previous;
  for (const Level &level : levelsOf(track, item.finding)) {
    Json entry = {{"begin", level.begin},
                  {"end", level.end},
                  {"timeUs", timeData(level.mean)}};
    if (previous &&
        std::abs(level.mean / previous->mean - 1) >= policy.minChange) {
      entry["step"] = level.mean / previous->mean - 1;
      entry["causes"] =
          differences(track.runs[previous->end - 1], track.runs[level.begin],
                      track.series.device);
    }
    data.push_back(std::move(entry));
    previous = level;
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
          {"levels", levelsData(item, policy)},
          {"runs", std::move(runs)}};
}

static Json searchData(std::vector<Trial> trials) {
  std::vector<Trial> newest = newestPerConfig(std::move(trials));
  Json effects = Json::array();
  std::vector<KnobEffect> varied = knobEffects(newest);
  for (const auto &[knob, share] : varied)
    effects.push_back({{"knob", knob}, {"share", share}});
  Json failures = Json::array();
  for (const auto &[status, example, count] : groupFailures(newest))
    failures.push_back(
        {{"status", toString(status)}, {"reason", example}, {"count", count}});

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

/// Puts first the track that speaks for the series: of those in its last label,
/// the one with the worst verdict.
static void sortTracks(std::vector<Judged> &items) {
  if (items.empty())
    return;
  std::ranges::stable_sort(items, std::greater(), [](const Judged &item) {
    return item.track->runs.back().recorded;
  });
  const std::string &label = items[0].track->lastLabel();
  std::ranges::stable_sort(items, {}, [&](const Judged &item) {
    return item.track->lastLabel() == label ? int(item.finding.verdict)
                                            : INT_MAX;
  });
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
    label.tools.insert(last.tools->begin(), last.tools->end());
    label.results.push_back(
        {row, index, timeData(middleOf(times)), toString(last.status)});
  }
}

/// Emits the series' own part, and returns its row of the overview.
static Json emitSeries(Database &database, const Series &series,
                       const std::vector<Judged> &items, const Policy &policy,
                       const DataSink &emit) {
  Json row = {{"id", idOf(dump(series))},
              {"problem", nameOf(series.problem)},
              {"kernel", series.problem.kernel},
              {"target", series.target},
              {"device", series.device.name},
              {"deviceKind", toString(series.device.kind)},
              {"deviceId", series.device.identity},
              {"cache", toString(series.cache)},
              {"source", series.device.source()}};
  std::optional<Config> config;
  if (std::optional<Standing> winner = database.winner(series)) {
    config = winner->trial.config;
    row["timeUs"] = timeData(winner->timeUs);
  }
  Json part = {{"tracks", Json::array()},
               {"search", searchData(database.trials(series))}};
  if (!items.empty()) {
    const auto &[track, finding] = items.front();
    row["finding"] = findingData(items.front());
    row["sparkline"] = sparklineData(*track);
    if (!config || config == track->config) {
      config = track->config;
      row["timeUs"] = timeData(finding.timeUs.value_or(0));
    }
  }
  for (const Judged &item : items)
    part["tracks"].push_back(trackData(item, policy));
  row["config"] = config;
  if (std::unique_ptr<Kernel> kernel = tryBind(series)) {
    row["work"] = workData(*kernel, series);
    if (config)
      part["layout"] = layoutData(*kernel, *config);
  }
  emit("series-" + row["id"].get<std::string>(), part);
  return row;
}

SiteSummary emitSiteData(const std::string &path, const Policy &policy,
                         const DataSink &emit) {
  std::unique_ptr<Database> database = Database::openToRead(path);
  std::vector<Track> tracks =
      readTracks(path, [](const Series &) { return true; });
  std::vector<std::string> order = orderedLabels(tracks);
  std::vector<Finding> findings =
      assess(tracks, order.empty() ? "" : order.back(), policy);
  std::map<Series, std::vector<Judged>> bySeries;
  if (database)
    for (const Series &series : database->allSeries())
      bySeries[series];
  for (size_t i = 0; i < tracks.size(); ++i)
    bySeries[tracks[i].series].push_back({&tracks[i], findings[i]});

  Json rows = Json::array();
  Labels labels;
  for (auto &[series, items] : bySeries) {
    sortTracks(items);
    for (size_t i = 0; i < items.size(); ++i)
      addToLabels(labels, *items[i].track, rows.size(), i);
    rows.push_back(emitSeries(*database, series, items, policy, emit));
  }

  Json labelList = Json::array();
  for (const std::string &name : order) {
    LabelData &label = labels[name];
    emit("label-" + idOf(name),
         {{"tools", label.tools}, {"results", std::move(label.results)}});
    labelList.push_back(
        {{"name", name}, {"id", idOf(name)}, {"recorded", label.recorded}});
  }
  emit("overview", {{"minChange", policy.minChange},
                    {"labels", std::move(labelList)},
                    {"rows", std::move(rows)}});
  return {bySeries.size(), order.size()};
}

} // namespace xetune
