#include "codegen/Files.h"
#include "space/Text.h"
#include "tuner/commands/HistoryOptions.h"
#include "tuner/commands/Output.h"
#include "tuner/history/Causes.h"
#include "tuner/history/GoogleBenchmark.h"
#include "tuner/history/Report.h"
#include "tuner/history/Retimer.h"
#include "tuner/history/Winners.h"

namespace xetune {

static std::vector<StoredWinner> storedWinners(const HistoryScope &scope) {
  std::unique_ptr<Database> database = openExisting(scope.run.db);
  std::vector<StoredWinner> stored;
  for (const Series &series : database->allSeries())
    if (scope.includes(series))
      if (std::optional<Standing> winner = database->winner(series))
        stored.push_back({series, winner->trial.config});
  if (stored.empty())
    throw InputError(cat(scope.run.db,
                         " has no winner for these problems, target and cache "
                         "mode; run 'xetune tune' first"));
  return stored;
}

static std::vector<StoredWinner> plan(const HistoryScope &scope,
                                      Retimer &retimer) {
  std::vector<StoredWinner> winners = storedWinners(scope);
  if (scope.device) {
    DeviceChoice device = chooseDevice(*scope.device);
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
          ? cat(formatTime(trial.timeUs), ", ", series.device.source())
          : cat(toString(trial.status), ": ", trial.reason);
  return plainLine(cat(nameOf(series.problem), " (", series.target, ", ",
                       series.device.name, ", ", toString(series.cache),
                       "): ", result));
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
    Retimer retimer(scope.run.target, scope.run.seed, options.timeout);
    std::vector<StoredWinner> winners = plan(scope, retimer);
    if (!retimer.tools(winners.front().series).contains("ocloc"))
      note("without ocloc, the history has no spills and no instruction mix");

    std::unique_ptr<Database> database = Database::openToWrite(scope.run.db);
    std::vector<HistoryEntry> entries;
    bool anyBroken = false;
    for (const auto &[series, config] : winners) {
      HistoryEntry entry{retimer.evaluate(series, config, samples), label};
      database->add(entry);
      print(entry.trial);
      anyBroken = anyBroken || entry.trial.status != Status::Ok;
      entries.push_back(std::move(entry));
    }
    if (benchmarkOut)
      writeFile(*benchmarkOut, dump(toGoogleBenchmark(entries)) + "\n");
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
    printJson(line);
    note(lineOf(trial));
  }

  RunOptions options;
  std::string label;
  std::optional<size_t> samples;
  std::optional<std::string> benchmarkOut;
};

const RegisterCommand kBench("bench",
                             "Time the stored winners again, into the history",
                             defineCommand<BenchCommand>);

} // namespace
} // namespace xetune
