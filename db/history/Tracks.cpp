#include "db/history/Tracks.h"

#include "db/encoding/Json.h"
#include "db/history/Revisions.h"
#include "db/history/Statistics.h"
#include "db/storage/Columns.h"
#include "db/storage/Database.h"
#include "db/storage/Schema.h"
#include "space/Ranges.h"
#include "space/Sources.h"
#include "space/Text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

namespace xetune {

static void setTime(HistoryRun &run, std::optional<double> stated,
                    const std::vector<double> &samplesUs) {
  // The noise model is that of a median, which a stated time need not be.
  double timeUs = samplesUs.empty() ? stated.value_or(0) : median(samplesUs);
  if (run.status != Status::Ok || !std::isfinite(timeUs) || timeUs <= 0)
    return;
  run.timeUs = timeUs;
  run.spread = stats::robustDeviation(samplesUs) / timeUs;
  run.samples = samplesUs.size();
}

HistoryRun toRun(const HistoryEntry &entry) {
  const Trial &trial = entry.trial;
  HistoryRun run{.label = entry.label,
                 .recorded = trial.recorded,
                 .status = trial.status,
                 .reason = trial.reason,
                 .binaryHash = trial.binaryHash,
                 .binary = trial.binary,
                 .tools = std::make_shared<const Tools>(trial.tools)};
  setTime(run, trial.timeUs, trial.samplesUs);
  return run;
}

/// A JSON list of numbers, as the database writes one.
static std::vector<double> parseSamples(std::string_view text) {
  std::vector<double> samples;
  const char *end = text.data() + text.size();
  for (const char *at = text.data(); end - at > 2;) {
    auto [next, error] = std::from_chars(at + 1, end, samples.emplace_back());
    if (error != std::errc())
      throw InputError(cat("the database has a damaged row: ", text));
    at = next;
  }
  return samples;
}

namespace {

/// Parses each distinct text once.
template <typename T>
class Parsed {
public:
  const std::shared_ptr<const T> &operator()(std::string_view text) {
    if (auto found = known.find(text); found != known.end())
      return found->second;
    T value = parsed<T>(text);
    // A change of API shows as one of the driver's version.
    if constexpr (std::is_same_v<T, Tools>)
      value.erase(kDeviceNameTool);
    return known.emplace(text, std::make_shared<const T>(std::move(value)))
        .first->second;
  }

private:
  std::map<std::string, std::shared_ptr<const T>, std::less<>> known;
};

/// A history repeats its configs, tools and binaries from label to label.
/// `Database::history` parses them in every row, which takes most of its time.
class HistoryReader {
public:
  explicit HistoryReader(const std::string &path) : connection(path, false) {
    readAsCurrent(connection);
  }

  std::map<Config, Track> read(const Series &series) {
    Rows row = connection.query(
        "SELECT config, label, recorded, status, reason, binary_hash, binary,"
        " tools, time_us, samples_us FROM series"
        " JOIN main.history ON history.series = series.id"
        " JOIN toolsets ON toolset = toolsets.id"
        " WHERE problem = ? AND target = ? AND device_kind = ? AND device = ?"
        " AND device_id = ? AND cache = ? AND compiler = ?"
        " ORDER BY config, recorded, label",
        dump(series.problem), series.target, toString(series.device.kind),
        series.device.name, series.device.identity, toString(series.cache),
        series.compiler);
    std::map<Config, Track> tracks;
    Track *track = nullptr;
    auto problem = std::make_shared<const Problem>(series.problem);
    for (std::string config; row.next();) {
      if (!track || config != row.text(0)) {
        config = row.text(0);
        track = &tracks[*configs(config)];
      }
      track->runs.emplace_back(runOf(row)).problem = problem;
    }
    return tracks;
  }

private:
  HistoryRun runOf(const Rows &row) {
    auto text = [&](int column) { return std::string(row.text(column)); };
    HistoryRun run{.label = text(1),
                   .recorded = text(2),
                   .status = parseStatus(text(3)),
                   .reason = text(4),
                   .binaryHash = text(5),
                   .binary = *binaries(row.text(6)),
                   .tools = toolsets(row.text(7))};
    setTime(run, row.real(8), parseSamples(row.text(9)));
    return run;
  }

  Connection connection;
  Parsed<Config> configs;
  Parsed<Tools> toolsets;
  Parsed<std::optional<BinaryInfo>> binaries;
};

} // namespace

/// What the series of all revisions of a kernel have in common.
static Series identity(Series series) {
  series.problem = identityOf(series.problem);
  return series;
}

std::vector<Track> readTracks(const std::string &path,
                              const SeriesFilter &wanted) {
  std::unique_ptr<Database> database = Database::openToRead(path);
  if (!database)
    return {};
  HistoryReader reader(path);
  // In the order of the database, with the revisions of a kernel together.
  std::vector<std::vector<Revision>> kernels;
  std::map<Series, size_t> positions;
  for (const Series &series : database->allSeries()) {
    if (!wanted(series))
      continue;
    std::map<Config, Track> byConfig = reader.read(series);
    if (byConfig.empty())
      continue;
    std::vector<Acceptance> acceptances = database->acceptances(series);
    Revision revision;
    for (auto &[config, track] : byConfig) {
      track.series = series;
      track.config = config;
      for (const Acceptance &acceptance : acceptances)
        if (acceptance.config == config)
          track.accepted.insert(acceptance.label);
      revision.push_back(std::move(track));
    }
    auto [position, isNew] =
        positions.try_emplace(identity(series), kernels.size());
    (isNew ? kernels.emplace_back() : kernels[position->second])
        .push_back(std::move(revision));
  }
  std::vector<Track> tracks;
  for (std::vector<Revision> &revisions : kernels)
    std::ranges::move(joinRevisions(std::move(revisions), *database),
                      std::back_inserter(tracks));
  return tracks;
}

/// Calls `visit` with the tracks of each series.
template <typename Tracks, typename Visit>
static void forEachSeries(Tracks &tracks, Visit visit) {
  for (auto begin = tracks.begin(); begin != tracks.end();) {
    auto end = std::find_if(begin + 1, tracks.end(), [&](const Track &track) {
      return track.series != begin->series;
    });
    visit(std::span(begin, end));
    begin = end;
  }
}

static const HistoryRun &newestRun(std::span<const Track> tracks) {
  auto recorded = [](const Track &track) -> const std::string & {
    return track.runs.back().recorded;
  };
  return std::ranges::max_element(tracks, {}, recorded)->runs.back();
}

std::vector<bool> currentTracks(const std::vector<Track> &tracks) {
  std::vector<bool> current;
  forEachSeries(tracks, [&](std::span<const Track> ofSeries) {
    const std::string &label = newestRun(ofSeries).label;
    for (const Track &track : ofSeries)
      current.push_back(track.lastLabel() == label);
  });
  return current;
}

void takeNewestRevision(std::span<Track> tracks) {
  if (std::shared_ptr<const Problem> problem = newestRun(tracks).problem)
    for (Track &track : tracks)
      track.series.problem = *problem;
}

static bool hasLabel(const std::string &label, const Track &track) {
  return std::ranges::count(track.runs, label, &HistoryRun::label) > 0;
}

Coverage coverageOf(const std::vector<Track> &tracks,
                    const std::string &label) {
  Coverage coverage;
  forEachSeries(tracks, [&](std::span<const Track> ofSeries) {
    ++coverage.total;
    if (std::ranges::any_of(ofSeries, std::bind_front(hasLabel, label)))
      ++coverage.covered;
  });
  return coverage;
}

size_t countUntracked(const std::string &path, const SeriesFilter &wanted,
                      const std::vector<Track> &tracks) {
  // `bench` may follow a winner on another device than it was tuned on.
  auto onAnyDevice = [](const Series &series) {
    return Series{.problem = identityOf(series.problem),
                  .target = series.target,
                  .cache = series.cache,
                  .compiler = series.compiler};
  };
  std::set<Series> known;
  for (const Track &track : tracks)
    known.insert(onAnyDevice(track.series));
  size_t tracked = known.size();
  if (std::unique_ptr<Database> database = Database::openToRead(path)) {
    // A range is watched at the sizes of its table.
    std::set<Problem> ranges;
    for (Dispatch &dispatch : database->tables()) {
      ranges.insert(dispatch.series.problem);
      for (Series &series = dispatch.series;
           auto [size, time] : dispatch.timesUs)
        if (series.problem = pinnedAt(series.problem, size); wanted(series))
          known.insert(onAnyDevice(series));
    }
    for (const Series &series : database->allSeries())
      if (wanted(series) && !known.contains(onAnyDevice(series)) &&
          !ranges.contains(unpinned(series.problem)) &&
          database->winner(series))
        known.insert(onAnyDevice(series));
  }
  return known.size() - tracked;
}

std::vector<std::string> orderedLabels(const std::vector<Track> &tracks) {
  std::map<std::string_view, std::string_view> lastRecorded;
  for (const Track &track : tracks)
    for (const HistoryRun &run : track.runs) {
      std::string_view &last = lastRecorded[run.label];
      last = std::max<std::string_view>(last, run.recorded);
    }
  auto names = std::views::keys(lastRecorded);
  std::vector<std::string> labels(names.begin(), names.end());
  std::ranges::stable_sort(labels, {}, [&](const std::string &label) {
    return lastRecorded.at(label);
  });
  return labels;
}

std::map<std::string, size_t>
unfinishedLabels(const std::string &path, const SeriesFilter &wanted,
                 const std::vector<Track> &tracks,
                 const std::optional<std::string> &label) {
  std::unique_ptr<Database> database = Database::openToRead(path);
  std::vector<Pending> pending =
      database ? database->pending() : std::vector<Pending>();
  std::multimap<Series, const Track *> bySeries;
  for (const Track &track : pending.empty() ? std::span<const Track>() : tracks)
    bySeries.emplace(identity(track.series), &track);
  HistoryRun newest = tracks.empty() ? HistoryRun() : newestRun(tracks);

  std::map<std::string, std::set<Series>> missing;
  for (const Pending &each : pending) {
    bool counts =
        label ? each.label == *label
              : each.label == newest.label || each.recorded > newest.recorded;
    auto answers = [&](const HistoryRun &run) {
      return run.label == each.label && run.recorded > each.recorded;
    };
    auto [begin, end] = bySeries.equal_range(identity(each.series));
    if (counts && wanted(each.series) &&
        std::none_of(begin, end, [&](const auto &entry) {
          return std::ranges::any_of(entry.second->runs, answers);
        }))
      missing[each.label].insert(identity(each.series));
  }
  std::map<std::string, size_t> counts;
  for (const auto &[name, series] : missing)
    counts[name] = series.size();
  return counts;
}

void rewindTo(std::vector<Track> &tracks, const std::string &label) {
  std::string end;
  for (const Track &track : tracks)
    for (const HistoryRun &run : track.runs)
      if (run.label == label)
        end = std::max(end, run.recorded);
  for (Track &track : tracks) {
    bool isLabelled = hasLabel(label, track);
    while (!track.runs.empty() &&
           (isLabelled ? track.lastLabel() != label
                       : track.runs.back().recorded > end))
      track.runs.pop_back();
  }
  std::erase_if(tracks, [](const Track &track) { return track.runs.empty(); });
  forEachSeries(tracks, takeNewestRevision);
}

} // namespace xetune
