#include "db/RegressionTracks.h"

#include "db/Database.h"
#include "db/Json.h"
#include "db/RegressionMath.h"
#include "space/Text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

namespace xetune {

static void setTime(HistoryRun &run, std::optional<double> stated,
                    const std::vector<double> &samplesUs) {
  // The noise model is that of a median, which a stated time need not be.
  double timeUs = samplesUs.empty() ? stated.value_or(0) : middleOf(samplesUs);
  if (run.status != Status::Ok || !std::isfinite(timeUs) || timeUs <= 0)
    return;
  run.timeUs = timeUs;
  run.spread = robustDeviation(samplesUs) / timeUs;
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

[[noreturn]] static void damaged(std::string_view what) {
  throw InputError(cat("the database has a damaged row: ", what));
}

/// A JSON list of numbers, as the database writes one.
static std::vector<double> parseSamples(std::string_view text) {
  std::vector<double> samples;
  const char *end = text.data() + text.size();
  for (const char *at = text.data(); end - at > 2;) {
    auto [next, error] = std::from_chars(at + 1, end, samples.emplace_back());
    if (error != std::errc())
      damaged(text);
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
    try {
      auto value = std::make_shared<const T>(Json::parse(text).get<T>());
      return known.emplace(text, std::move(value)).first->second;
    } catch (const Json::exception &error) {
      damaged(error.what());
    }
  }

private:
  std::map<std::string, std::shared_ptr<const T>, std::less<>> known;
};

/// A history repeats its configs, tools and binaries from label to label.
/// `Database::history` parses them in every row, which takes most of its time.
class HistoryReader {
public:
  explicit HistoryReader(const std::string &path) : connection(path, false) {}

  std::map<Config, Track> read(const Series &series) {
    Rows row = connection.query(
        "SELECT config, label, recorded, status, reason, binary_hash, binary,"
        " tools, time_us, samples_us FROM series"
        " JOIN history ON history.series = series.id"
        " JOIN toolsets ON toolset = toolsets.id"
        " WHERE problem = ? AND target = ? AND device_kind = ? AND device = ?"
        " AND device_id = ? AND cache = ? ORDER BY config, recorded, label",
        dump(series.problem), series.target, toString(series.device.kind),
        series.device.name, series.device.identity, toString(series.cache));
    std::map<Config, Track> tracks;
    Track *track = nullptr;
    for (std::string config; row.next();) {
      if (!track || config != row.text(0)) {
        config = row.text(0);
        track = &tracks[*configs(config)];
      }
      track->runs.push_back(runOf(row));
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

std::vector<Track>
readTracks(const std::string &path,
           const std::function<bool(const Series &)> &wanted) {
  std::unique_ptr<Database> database = Database::openToRead(path);
  if (!database)
    return {};
  HistoryReader reader(path);
  std::vector<Track> tracks;
  for (const Series &series : database->allSeries()) {
    if (!wanted(series))
      continue;
    std::map<Config, Track> byConfig = reader.read(series);
    for (const Acceptance &acceptance : database->acceptances(series))
      if (byConfig.contains(acceptance.config))
        byConfig[acceptance.config].accepted.insert(acceptance.label);
    for (auto &[config, track] : byConfig)
      tracks.push_back(
          {series, config, std::move(track.runs), std::move(track.accepted)});
  }
  return tracks;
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

void rewindTo(std::vector<Track> &tracks, const std::string &label) {
  for (Track &track : tracks) {
    auto last =
        std::find_if(track.runs.rbegin(), track.runs.rend(),
                     [&](const HistoryRun &run) { return run.label == label; });
    if (last != track.runs.rend())
      track.runs.erase(last.base(), track.runs.end());
  }
}

} // namespace xetune
