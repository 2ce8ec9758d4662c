#include "codegen/system/OutputFile.h"
#include "db/history/Revisions.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Sources.h"
#include "space/Text.h"
#include "tuner/commands/HistoryOptions.h"
#include "tuner/commands/Output.h"
#include "tuner/history/Edits.h"
#include "tuner/history/Retimer.h"
#include "tuner/reports/GoogleBenchmark.h"
#include "tuner/reports/Names.h"
#include "tuner/worker/Reuse.h"

#include <filesystem>

namespace xetune {

static bool hasHistory(Database &database, const Problem &problem,
                       const Config &config) {
  for (const Series &series : database.seriesOf(problem))
    for (const HistoryEntry &entry : database.history(series))
      if (entry.trial.config == config)
        return true;
  return false;
}

/// What `lookup` answers with. But a winner that has become illegal since it
/// was last timed stays, so that it is reported as broken.
static Config configToTime(Database &database, const Lookup &lookup,
                           const Trial &stored, const Target *target) {
  const Series &series = stored.series;
  std::unique_ptr<Kernel> kernel;
  try {
    kernel = target ? bindKernel(canonical(series.problem), *target) : nullptr;
  } catch (const InputError &) {
    return stored.config;
  }
  std::optional<Winner> legal =
      kernel ? legalWinner(database, lookup, kernel.get(), series)
             : std::nullopt;
  if (!legal || legal->config == stored.config ||
      hasHistory(database, series.problem, stored.config))
    return stored.config;
  note(plainLine(cat("the fastest config of ", nameOf(series.problem),
                     " is not legal today; timing the one that lookup gives")));
  return legal->config;
}

/// The kernels of the run file, or else the stored ones as their files are now.
static std::vector<CurrentKernel>
currentKernels(const HistoryScope &scope,
               const std::vector<StoredWinner> &winners) {
  std::vector<CurrentKernel> kernels;
  for (const Job &job : scope.run.jobs)
    kernels.push_back({.problem = job.problem});
  if (!kernels.empty())
    return kernels;
  std::vector<Problem> stored;
  for (const StoredWinner &winner : winners)
    stored.push_back(winner.series.problem);
  return readCurrentKernels(
      stored, {".", std::filesystem::absolute(scope.run.db).parent_path()},
      [](const std::string &remark) { note(plainLine(remark)); });
}

static std::vector<StoredWinner> storedWinners(const HistoryScope &scope,
                                               const Retimer &retimer) {
  std::unique_ptr<Database> database = openExisting(scope.run.db);
  Lookup lookup({scope.run.db});
  std::vector<StoredWinner> stored;
  // Only the revisions of a kernel need an order.
  std::map<Problem, std::optional<std::string>> tuned;
  // A range is watched through its table, at the sizes that were timed.
  std::set<Series> tabled;
  for (const Dispatch &dispatch : database->tables()) {
    tabled.insert(dispatch.series);
    for (auto [size, time] : dispatch.timesUs) {
      Series series = dispatch.series;
      series.problem = pinnedAt(series.problem, size);
      if (scope.includes(series))
        stored.push_back({.series = series,
                          .config = entryFor(dispatch.table, size).config});
    }
  }
  for (const Series &series : database->allSeries()) {
    std::optional<Standing> winner =
        scope.includes(series) && !tabled.contains(withoutPin(series))
            ? database->winner(series)
            : std::nullopt;
    if (!winner)
      continue;
    const Target *target = retimer.targetOf(series);
    if (target && target->compiler.name != series.compiler)
      target = nullptr;
    stored.push_back(
        {.series = series,
         .config = configToTime(*database, lookup, winner->trial, target)});
    if (!sourceFilesOf(series.problem).empty())
      tuned[series.problem] = firstTuned(*database, series.problem);
  }
  if (stored.empty())
    throw InputError(
        cat(scope.run.db,
            " has no winner for these problems, target, compiler and cache "
            "mode; run 'xetune tune' first"));
  std::ranges::stable_sort(stored, {}, [&](const StoredWinner &winner) {
    return tuned[winner.series.problem];
  });
  return followEdits(stored, currentKernels(scope, stored));
}

static std::vector<StoredWinner> plan(const HistoryScope &scope,
                                      Retimer &retimer) {
  std::vector<StoredWinner> winners = storedWinners(scope, retimer);
  if (scope.device) {
    DeviceInfo device = chooseDevice(*scope.device);
    winners = winnersFor(winners, [&](const Series &series) {
      const Target *target = retimer.targetOf(series);
      DeviceId id = device.idFor(target ? *target : Target());
      retimer.use(device, id);
      return id;
    });
  }
  std::map<std::string, int> skipped;
  std::erase_if(winners, [&](const StoredWinner &winner) {
    std::optional<std::string> reason = retimer.whyNot(winner.series);
    if (reason)
      ++skipped[*reason];
    return reason.has_value();
  });
  for (const auto &[reason, count] : skipped)
    note(cat("skipping ", count, " of the winners: ", plainLine(reason)));
  if (winners.empty())
    throw InputError("no winner can be timed here; --device model follows a "
                     "GPU's winners without the GPU");
  return winners;
}

static std::string lineOf(const Trial &trial) {
  const Series &series = trial.series;
  std::string result =
      trial.status == Status::Ok
          ? cat(formatTime(trial.timeUs), ", ", sourceOf(series.device))
          : cat(toString(trial.status), ": ", trial.reason);
  return plainLine(cat(nameOf(series.problem), " (", series.target, ", ",
                       series.device.name, ", ", toString(series.cache),
                       compilerSuffix(series), "): ", result));
}

namespace {

class BenchCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.add_option("--label", label,
                   "Names this run, as a commit or a date does")
        ->required();
    app.add_option("--samples", samples, "How often to time each winner")
        ->check(CLI::Range(1, 100'000));
    app.add_option("--benchmark-out", benchmarkOut,
                   "Also write this file, in Google Benchmark's JSON");
  }

  int run() const {
    if (label.empty())
      throw InputError("--label is empty; name the run, as by its commit");
    if (benchmarkOut == "-")
      throw InputError("--benchmark-out takes a file, not standard output");
    HistoryScope scope(options);
    Retimer retimer = scope.retimer(options.timeout);
    std::vector<StoredWinner> winners = plan(scope, retimer);
    if (!retimer.tools(winners.front().series).contains("ocloc"))
      note("without ocloc, the history has no spills and no instruction mix");

    std::unique_ptr<Database> database = Database::openToWrite(scope.run.db);
    // If this run is cut short, these tell `regress` what it did not reach.
    std::string begun = timestamp();
    database->transaction([&] {
      for (StoredWinner winner : winners) {
        winner.series.problem =
            winner.editedFrom.value_or(winner.series.problem);
        database->add(Pending{
            .series = winner.series, .label = label, .recorded = begun});
      }
    });
    std::vector<HistoryEntry> entries;
    bool anyBroken = false;
    for (const StoredWinner &winner : winners) {
      HistoryEntry entry{.trial = retimer.evaluate(winner, samples),
                         .label = label};
      database->add(entry);
      print(entry.trial);
      renewWinner(*database, entry.trial);
      anyBroken = anyBroken || entry.trial.status != Status::Ok;
      entries.push_back(std::move(entry));
    }
    database->dropPending(label, begun);
    if (benchmarkOut)
      replaceFile(*benchmarkOut, dump(toGoogleBenchmark(entries)) + "\n");
    return anyBroken ? NegativeAnswer : Success;
  }

private:
  void print(const Trial &trial) const {
    if (!options.json) {
      printLine(lineOf(trial));
      return;
    }
    Json line = trial;
    line["label"] = label;
    line["hardware"] = hardwareOf(trial.series.device);
    printJson(line);
    note(lineOf(trial));
  }

  RunOptions options;
  std::string label;
  std::optional<size_t> samples;
  std::optional<std::string> benchmarkOut;
};

} // namespace

Action defineBench(CLI::App &app) { return defineCommand<BenchCommand>(app); }

} // namespace xetune
