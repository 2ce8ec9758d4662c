#include "codegen/system/OutputFile.h"
#include "space/Text.h"
#include "tuner/commands/HistoryOptions.h"
#include "tuner/commands/Output.h"
#include "tuner/history/Bisect.h"
#include "tuner/reports/Names.h"
#include "tuner/reports/RegressReport.h"

namespace xetune {

/// A history can be judged on any machine, so this one's devices are asked only
/// for `auto`, `gpu` and a device's number.
static std::string deviceName(const std::string &device) {
  size_t colon = device.find(':');
  bool isPosition =
      colon != std::string::npos &&
      device.find_first_not_of("0123456789", colon + 1) == std::string::npos;
  return device == "auto" || device == "gpu" || isPosition
             ? chooseDevice(device).id.name
             : device;
}

static SeriesFilter filterOf(const HistoryScope &scope) {
  std::string device = scope.device ? lowercase(deviceName(*scope.device)) : "";
  return [&scope, device](const Series &series) {
    DeviceId own = series.device;
    own.name = lowercase(own.name);
    DeviceId named = own;
    named.name = device;
    // A GPU's history is one, whichever API is named.
    bool isApi = own.isTarget() ? std::ranges::count(deviceApis(), device) > 0
                                : own.api() == device;
    return scope.includes(series) && (device.empty() || isApi || own == named);
  };
}

static void checkLabel(const std::string &label, const Strings &labels) {
  if (!std::ranges::count(labels, label))
    throw InputError(unknownName("label", label, labels));
}

static std::optional<std::string> whyNotConfirmable(const Track &track,
                                                    Retimer &retimer) {
  if (std::optional<std::string> reason = retimer.whyNot(track.series))
    return reason;
  if (retimer.tools(track.series) != *track.runs.back().tools)
    return "the label was timed with other tools";
  return std::nullopt;
}

/// Adds runs to the doubtful tracks, under the report's label.
static void confirm(std::vector<Track> &tracks, const Report &report,
                    const HistoryScope &scope, double timeout) {
  Retimer retimer = scope.retimer(timeout);
  std::vector<Track *> doubtful;
  for (const auto &[track, finding, bisection] : report.items) {
    if (!finding.needsConfirming() || track->lastLabel() != report.label)
      continue;
    if (std::optional<std::string> reason = whyNotConfirmable(*track, retimer))
      note(plainLine(cat("cannot confirm ", nameOf(track->series.problem), ": ",
                         *reason)));
    else
      doubtful.push_back(&tracks[track - tracks.data()]);
  }
  if (doubtful.empty())
    return;
  note(cat("timing ", doubtful.size(), " series again"));
  std::unique_ptr<Database> database = Database::openToWrite(scope.run.db);
  // In rounds, so that one busy moment does not spoil all the runs of a track.
  for (size_t round = 0; round < kConfirmingRuns; ++round)
    for (Track *track : doubtful) {
      HistoryEntry entry{.trial = retimer.evaluate({.series = track->series,
                                                    .config = track->config}),
                         .label = report.label};
      database->add(entry);
      HistoryRun repeat = toRun(entry);
      repeat.problem = track->runs.back().problem;
      track->runs.push_back(std::move(repeat));
    }
}

/// Suspects are included, since a change that slows everything would otherwise
/// have to be accepted again as each of them is proven. Without `given`, each
/// baseline starts at its track's last label.
static void accept(std::vector<Track> &tracks, const Report &report,
                   const std::string &given, const std::string &path) {
  std::unique_ptr<Database> database = Database::openToWrite(path);
  int count = 0;
  database->transaction([&] {
    for (const auto &[track, finding, bisection] : report.items)
      if (std::string label = given.empty() ? track->lastLabel() : given;
          (finding.kind != Finding::None || finding.suspect) &&
          std::ranges::count(track->runs, label, &HistoryRun::label)) {
        database->add(Acceptance{
            .series = track->series, .config = track->config, .label = label});
        tracks[track - tracks.data()].accepted.insert(label);
        ++count;
      }
  });
  note(cat(count, " series have a new baseline from ",
           given.empty() ? "their last label" : plainLine(given), " on"));
  if (!report.items.empty() &&
      report.items[0].finding.verdict == Verdict::Broken)
    note("a broken winner cannot be accepted; mend it, or tune its problem "
         "again");
}

/// A path takes the place of the program of the run's compiler. Each build goes
/// by the name of the history that it is tried for.
static std::deque<Retimer> retimersFor(const Strings &builds,
                                       const std::string &name, const Run &run,
                                       double timeout) {
  std::deque<Retimer> retimers;
  for (const std::string &build : builds) {
    CompilerSpec spec = parseCompiler(build);
    if (spec.command.empty())
      throw InputError(cat("--bisect takes programs, and '", build,
                           "' is none; give its path"));
    if (run.compiler && spec.pipeline.empty())
      spec.pipeline = run.compiler->pipeline;
    spec.name = name;
    spec.timeout = timeout;
    retimers.emplace_back(run.target, spec, ownWorkers(run.seed, timeout));
  }
  return retimers;
}

static void bisect(Report &report, const Strings &builds, const Run &run,
                   const Policy &policy, double timeout) {
  std::map<std::string, std::deque<Retimer>> byName;
  for (Judged &item : report.items) {
    const Series &series = item.track->series;
    if (!item.finding.alarms())
      continue;
    if (series.compiler == kBuiltInCompiler) {
      note(plainLine(cat("cannot bisect ", nameOf(series.problem),
                         ": it is of the built-in compiler")));
      continue;
    }
    std::deque<Retimer> &retimers = byName[series.compiler];
    if (retimers.empty())
      retimers = retimersFor(builds, series.compiler, run, timeout);
    if (std::optional<std::string> reason = retimers.front().whyNot(series)) {
      note(plainLine(
          cat("cannot bisect ", nameOf(series.problem), ": ", *reason)));
      continue;
    }
    size_t bad =
        firstBadBuild(*item.track, item.finding, policy.minChange, retimers);
    Bisection &found = item.bisection.emplace();
    if (bad > 0)
      found.lastGood = builds[bad - 1];
    if (bad < builds.size()) {
      found.firstBad = builds[bad];
      found.version = retimers[bad].tools(series).at("compiler");
    }
  }
}

namespace {

class RegressCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    definePolicy(app, policy);
    app.add_option("--label", label, "Judge this label, not the newest");
    app.add_flag("--confirm", confirming, "Time doubtful series again first");
    accepting =
        app.add_option("--accept", acceptedLabel,
                       "Start a new baseline for what changed, at the label "
                       "judged or the one given")
            ->expected(0, 1);
    app.add_option("--bisect", builds,
                   "Builds of the compiler, oldest first, among which to find "
                   "the first bad one");
    app.add_option("--markdown", markdown,
                   "Write the report to this file, or - for standard output");
  }

  int run() const {
    if (options.json && markdown == "-")
      throw InputError("--json takes standard output; give --markdown a file");
    HistoryScope scope(options);
    SeriesFilter wanted = filterOf(scope);
    openExisting(scope.run.db);
    std::vector<Track> tracks = readTracks(scope.run.db, wanted);
    Strings labels = orderedLabels(tracks);
    auto unfinished = unfinishedLabels(scope.run.db, wanted, tracks, label);
    if (!unfinished.empty() &&
        (tracks.empty() || (label && !std::ranges::count(labels, *label)))) {
      std::ranges::for_each(describeUnfinished(unfinished), note);
      return NegativeAnswer;
    }
    if (tracks.empty())
      throw InputError(cat(scope.run.db,
                           " has no history for these problems, target and "
                           "device; run 'xetune bench --label NAME' first"));
    size_t untracked = countUntracked(scope.run.db, wanted, tracks);
    std::string judged = label.value_or(labels.back());
    checkLabel(judged, labels);
    if (!acceptedLabel.empty())
      checkLabel(acceptedLabel, labels);
    if (confirming && judged != labels.back())
      throw InputError("only the newest label can be confirmed; leave out "
                       "--label or --confirm");
    if (label)
      rewindTo(tracks, judged);

    auto judge = [&] { return makeReport(tracks, judged, policy); };
    if (confirming)
      confirm(tracks, judge(), scope, options.timeout);
    if (*accepting)
      accept(tracks, judge(), acceptedLabel, scope.run.db);
    Report report = judge();
    report.coverage.total += untracked;
    report.unfinished = unfinished;
    if (options.json)
      std::ranges::for_each(describeUnfinished(unfinished), note);
    if (!builds.empty())
      bisect(report, builds, scope.run, policy, options.timeout);
    print(report);
    return report.alarms() ? NegativeAnswer : Success;
  }

private:
  void print(const Report &report) const {
    if (options.json)
      std::ranges::for_each(toJsonLines(report), printJson);
    else if (markdown != "-")
      fmt::print("{}", toText(report));
    if (markdown)
      replaceFile(*markdown, toMarkdown(report));
  }

  RunOptions options;
  Policy policy;
  std::optional<std::string> label, markdown;
  bool confirming = false;
  const CLI::Option *accepting = nullptr;
  std::string acceptedLabel;
  Strings builds;
};

} // namespace

Action defineRegress(CLI::App &app) {
  return defineCommand<RegressCommand>(app);
}

} // namespace xetune
