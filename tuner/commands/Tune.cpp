#include "measure/cpu/CpuDevice.h"
#include "space/Explain.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "space/Traffic.h"
#include "tuner/commands/Choice.h"
#include "tuner/commands/Output.h"
#include "tuner/commands/Progress.h"
#include "tuner/loop/Schedule.h"
#include "tuner/loop/Shard.h"
#include "tuner/reports/Names.h"
#include "tuner/search/Strategy.h"

#include <deque>

namespace xetune {
namespace {

class TuneCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.add_option("--shard", shardText,
                   "I/N: tune the I-th of N shares, into a file of its own");
    // `submit` gives its tasks this, which help does not list.
    app.add_option("--submitted", submitted)->group("");
    app.add_flag("--retry", retry, "Try the stored failures again");
    app.add_flag("--verbose", isVerbose, "Print a line for each trial");
  }

  int run() {
    plan = options.load();
    if (submitted && submitted != identityOf(plan))
      throw InputError("the run's problems have changed since it was "
                       "submitted; submit it again");
    std::optional<ShardedRun> sharded;
    if (shardText)
      sharded.emplace(plan, parseShard(*shardText), options.db);
    target = targetToCompileFor(plan);
    std::deque<Evaluator> evaluators;
    std::vector<DeviceInfo> choices = chooseDevices(plan.device);
    device = choices.front().idFor(target);
    checkJobs(choices.front());
    for (size_t left = searchesOnEach(choices); left > 0; --left)
      for (const DeviceInfo &choice : choices)
        evaluators.emplace_back(choice, ownWorkers(plan.seed, options.timeout));

    if (sharded) {
      sharded->begin(target);
      note(cat("shard ", *shardText, " tunes ", plan.jobs.size(),
               " of the problems, into ", plan.db));
    }
    tuneOn(evaluators);
    if (sharded)
      sharded->finish();
    return exitCode;
  }

private:
  /// How many searches run at once on each device: enough to keep the cores
  /// busy, as long as all of their tensors fit in memory.
  size_t searchesOnEach(const std::vector<DeviceInfo> &choices) const {
    // One of a search's proposals is usually on the device.
    constexpr int64_t kBusyOnAverage = kPendingProposals - 1;
    constexpr int64_t kRoomOnDevice = 2, kRoomOnHost = 12;
    const DeviceInfo &choice = choices.front();
    auto devices = std::ssize(choices);
    if (!choice.allowsWorkBeside())
      return 1;
    return std::max<int64_t>(
        1, std::min({int64_t(options.jobs) / (devices * kBusyOnAverage),
                     ceilDiv(std::ssize(plan.jobs), devices),
                     choice.memoryBytes / (kRoomOnDevice * mostBytes),
                     describeCpu().memoryBytes /
                         (kRoomOnHost * mostBytes * devices)}));
  }

  void tuneOn(std::deque<Evaluator> &evaluators) {
    Progress progress(plan, isVerbose);
    std::vector<std::unique_ptr<Database>> databases;
    std::vector<DeviceContext> contexts;
    CompileSlots slots(options.jobs);
    Strings selectors;
    for (Evaluator &evaluator : evaluators) {
      std::string name = evaluator.device.selector;
      if (!std::ranges::count(selectors, name))
        selectors.push_back(name);
      contexts.push_back(
          {.run = plan,
           .target = target,
           .evaluator = evaluator,
           .database = *databases.emplace_back(Database::openToWrite(plan.db)),
           .slots = slots,
           .retryBefore = retry ? timestamp() : "",
           .onRetired = [&, name](const MachineError &error) {
             auto paused = progress.pause();
             note(cat("going on without ", name, ": ", error.what()));
           }});
      progress.watch(contexts.back());
    }
    storeNames(*databases.front());
    printDeviceNote(evaluators.front(), plan, target);
    if (selectors.size() > 1)
      note(cat("sharing the problems among ", join(selectors)));

    try {
      tuneAll(contexts, [&](const Job &job, const Outcome &outcome) {
        progress.finish(job, outcome);
        auto paused = progress.pause();
        report(job, outcome);
      });
    } catch (const std::exception &) {
      auto paused = progress.pause();
      summarize();
      throw;
    }
    auto paused = progress.pause();
    summarize();
  }

  void storeNames(Database &database) const {
    if (std::ranges::all_of(plan.jobs, &Strings::empty, &Job::names))
      return;
    database.transaction([&] {
      for (const Job &job : plan.jobs)
        for (const std::string &name : job.names)
          database.add(Naming{unpinned(job.problem), name});
    });
  }

  /// On the model, the tensors must fit both the target and this machine, which
  /// verifies them.
  void checkFit(const Kernel &kernel, const DeviceInfo &choice) const {
    auto bytes = int64_t(target.memoryGb * (1 << 30));
    try {
      if (choice.estimates())
        checkFits(kernel.tensors(), {.id = {.name = target.name},
                                     .memoryBytes = bytes,
                                     .maxBufferBytes = bytes});
      checkFits(kernel.tensors(), choice);
    } catch (const InputError &error) {
      throw InputError(cat(describe(kernel.problem), ": ", error.what()));
    }
  }

  void noteEmpty(const Job &job, const Violation &cause) {
    if (knownEmpty.insert(&job).second)
      note(cat(labelOf(job.names, job.problem), ": no config is legal [",
               cause.rule, "]: ", cause.message));
  }

  /// Checks every problem before any is tuned, so that a long run fails early.
  void checkJobs(const DeviceInfo &choice) {
    constexpr uint64_t kMaxExhaustive = 1'000'000;
    bool unbounded = candidateBudget(plan) == SIZE_MAX &&
                     !plan.budget.seconds && !plan.budget.totalSeconds;
    for (const Job &job : plan.jobs) {
      auto kernel = bindKernel(job.problem, target);
      kernel->checkVerifiable();
      checkFit(*kernel, choice);
      mostBytes = std::max(mostBytes, int64_t(bytesMoved(*kernel)));

      // Building every space would hold up a run of thousands of problems.
      if (job.space.empty() && !unbounded &&
          !findFamily(job.problem.kernel).hasUsersRules)
        continue;
      BuiltSpace built = buildSpace(*kernel, {job.space});
      if (built.emptiedBy)
        noteEmpty(job, *built.emptiedBy);
      if (unbounded && built.space.size() > kMaxExhaustive)
        throw InputError(
            cat(describe(job.problem), " has ", built.space.size(),
                " configs, too many to try them all; narrow it with "
                "--space, or set a budget"));
    }
  }

  void report(const Job &job, const Outcome &outcome) {
    std::string label = labelOf(job.names, job.problem);
    const std::optional<Standing> &winner = outcome.winner;
    if (!winner) {
      exitCode = NegativeAnswer;
      if (outcome.emptiedBy)
        noteEmpty(job, *outcome.emptiedBy);
      else if (!isInterrupted())
        note(cat(label, outcome.failed
                            ? ": no candidate passed; see 'xetune db list'"
                            : ": the time ran out before its first trial"));
    }
    if (const auto &binary = winner ? winner->trial.binary : std::nullopt;
        binary && binary->level == KernelLevel::Lane &&
        !job.problem.keys.contains("file"))
      note(cat(label, ": xetune distributed the winner itself, and gave it to ",
               winner->trial.series.compiler, " at lane level"));
    if (outcome.drift)
      note(fmt::format(
          "{}: the default config's time drifted by {:+.0f}% during the "
          "search; the finalists were timed side by side",
          label, 100 * *outcome.drift));
    if (outcome.modelCheck)
      note(fmt::format(
          "{}: the cost model was off by {:.0f}% at the median, with a "
          "rank correlation of {:.2f}",
          label, 100 * outcome.modelCheck->medianError,
          outcome.modelCheck->rankCorrelation));
    if (options.json)
      printJson(toJson(job, outcome));
    else
      rows[&job] = toRow(job, outcome);
    if (outcome.dispatch)
      tables[&job] = *outcome.dispatch;
    std::fflush(stdout);
  }

  Json toJson(const Job &job, const Outcome &outcome) const {
    const std::optional<Standing> &winner = outcome.winner;
    const std::optional<Interval> &interval = outcome.interval;
    Json line = {{"problem", job.problem},
                 {"names", job.names},
                 {"target", target.name},
                 {"compiler", target.compiler.name},
                 {"device", device.name},
                 {"source", device.source()},
                 {"config", winner ? Json(winner->trial.config) : Json()},
                 {"time_us", winner ? Json(winner->timeUs) : Json()},
                 {"interval_us",
                  interval ? Json{interval->low, interval->high} : Json()},
                 {"default_us", outcome.defaultUs},
                 {"verified", winner.has_value()},
                 {"verification", winner ? winner->trial.verification : ""},
                 {"evaluated", outcome.evaluated},
                 {"reused", outcome.reused},
                 {"failed", outcome.failed}};
    if (const std::optional<Dispatch> &own = outcome.dispatch)
      line.update(Json{{"dispatch", own->table}, {"times_us", own->timesUs}});
    else if (job.problem.isRange())
      line["dispatch"] = Json::array();
    return line;
  }

  Strings toRow(const Job &job, const Outcome &outcome) const {
    Strings row = {
        labelOf(job.names, job.problem),
        "-",
        "-",
        "-",
        "-",
        "-",
        cat(outcome.evaluated, "/", outcome.reused, "/", outcome.failed),
        "-"};
    if (!outcome.winner)
      return row;
    double time = outcome.winner->timeUs;
    auto kernel = bindKernel(outcome.winner->trial.series.problem, target);
    row[1] = formatTime(time);
    if (outcome.interval)
      row[2] = fmt::format("{:+.1f}% {:+.1f}%",
                           100 * (outcome.interval->low / time - 1),
                           100 * (outcome.interval->high / time - 1));
    row[3] = formatRate(kernel->operations() / time * 1e6,
                        isInteger(kernel->tensors().front().type) ? "OP/s"
                                                                  : "FLOP/s");
    row[4] = formatRate(bytesMoved(*kernel) / time * 1e6, "B/s");
    // A range's default at one size is a kernel for that size alone.
    if (outcome.defaultUs && !outcome.dispatch)
      row[5] = fmt::format("{:.2f}x", *outcome.defaultUs / time);
    row[7] =
        outcome.dispatch
            ? "see below; the time is the largest size's"
            : summaryOf(*kernel, kernel->toPoint(outcome.winner->trial.config));
    return row;
  }

  std::string lookupCommand() const {
    const char *program = std::getenv("XETUNE_COMMAND");
    Strings words = {program ? program : "xetune", "lookup", options.file};
    if (options.problem) {
      words.back() = "--problem";
      words.push_back(*options.problem);
    }
    if (options.target || !plan.target)
      words.insert(words.end(),
                   {"--target", options.target.value_or(target.name)});
    if (options.device || !device.speaksForTarget())
      words.insert(words.end(), {"--device", device.name});
    if (options.compiler)
      words.insert(words.end(), {"--compiler", target.compiler.name});
    if (options.cache)
      words.insert(words.end(), {"--cache", *options.cache});
    words.insert(words.end(), {"--db", plan.db});
    return shellWords(words);
  }

  void summarize() const {
    if (rows.empty())
      return;
    printLines({"", device.isEstimate()
                        ? cat("Estimated for ", target.name, ", not measured:")
                        : cat("Measured on ", device.name,
                              ", for code that targets ", target.name, ":")});
    std::vector<Strings> table = {{"problem", "time", "95% interval",
                                   "arithmetic", "memory", "speed-up",
                                   "new/reused/failed", "winner"}};
    for (const auto &[job, row] : rows)
      table.push_back(row);
    printTable(table);
    for (const auto &[job, dispatch] : tables) {
      printLines({"", labelOf(job->names, job->problem)});
      printDispatch(*bindKernel(job->problem, target), dispatch.table,
                    dispatch.timesUs);
    }
    printLines({"", "For the whole configs:", "  " + lookupCommand()});
    // After Ctrl-C, the program may be ended while it waits for a worker.
    std::fflush(stdout);
  }

  RunOptions options;
  std::optional<std::string> shardText, submitted;
  bool retry = false, isVerbose = false;
  Run plan;
  Target target{};
  DeviceId device;
  /// In the run's order, whichever device finishes first.
  std::map<const Job *, Strings> rows;
  std::map<const Job *, Dispatch> tables;
  std::set<const Job *> knownEmpty;
  /// Of the largest problem's tensors.
  int64_t mostBytes = 1;
  int exitCode = Success;
};

} // namespace

Action defineTune(CLI::App &app) { return defineCommand<TuneCommand>(app); }

} // namespace xetune
