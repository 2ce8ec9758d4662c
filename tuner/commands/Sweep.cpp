#include "tuner/loop/Sweep.h"
#include "codegen/compiler/Toolchain.h"
#include "space/Explain.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"
#include "tuner/worker/Evaluator.h"

#include <future>

namespace xetune {
namespace {

/// Generous, since a slow compile on a busy machine is no fault of a rule.
constexpr double kTimeoutSeconds = 600;

class SweepCommand {
public:
  void define(CLI::App &app) {
    app.add_option("--count", count, "How many configs")
        ->check(CLI::Range(1, INT32_MAX));
    app.add_option("--seed", firstSeed,
                   "The first case's seed; the others count up");
    app.add_option("--kernel", family, "Kernel family");
    app.add_option_function<std::string>(
        "--target",
        [this](const std::string &name) { targets = {resolveTarget(name)}; },
        "One target, in place of all the built-in ones");
    app.add_option("--device", device, kDeviceHelp);
    app.add_option("--compiler", compiler, kCompilerHelp);
    app.add_flag(
        "--rejected", rejected,
        "Force illegal configs through, to see that each rule is needed");
    app.add_option("--jobs", jobs, "Cases at once")->check(CLI::Range(1, 256));
    app.add_flag("--json", json, "Print JSON Lines");
  }

  int run() {
    DeviceInfo choice = chooseDevice(parseDevice(device));
    if (choice.counts && targets.size() > 1)
      keepRunnableTargets(choice);
    Target prepared = targets.front().with(parseCompiler(compiler));
    prepared.compiler.timeout = kTimeoutSeconds;
    prepareCompiler(prepared);
    for (Target &target : targets)
      target.compiler = prepared.compiler;
    std::vector<std::future<void>> threads;
    while (threads.size() < jobs)
      threads.push_back(std::async(std::launch::async, [&] {
        Evaluator evaluator(choice, ownWorkers(0, kTimeoutSeconds));
        for (uint64_t index = 0; (index = next++) < count;)
          check(evaluator, firstSeed + index);
      }));
    for (std::future<void> &thread : threads)
      thread.get();

    Strings tally;
    for (const auto &[verdict, cases] : verdicts)
      tally.push_back(cat(cases, " ", verdict));
    note(cat(count, rejected ? " rejected" : " legal", " configs on ",
             choice.id.name, Ocloc::find() ? "" : ", without ocloc", ": ",
             join(tally)));
    return unexpected ? NegativeAnswer : Success;
  }

private:
  /// The simulator does not know every architecture's machine code.
  void keepRunnableTargets(const DeviceInfo &choice) {
    Evaluator evaluator(choice, ownWorkers(0, kTimeoutSeconds));
    std::map<std::string, std::string> refusals;
    for (const Target &target : targets)
      if (auto [entry, isNew] = refusals.try_emplace(target.architecture.name);
          isNew)
        try {
          auto kernel = bindKernel(knownGoodProblem(), target);
          evaluator.verify(*kernel, defaultConfig(*kernel));
        } catch (const MachineError &error) {
          entry->second = error.what();
        }
    std::erase_if(targets, [&](const Target &target) {
      return !refusals.at(target.architecture.name).empty();
    });
    if (targets.empty())
      throw MachineError(refusals.begin()->second);
    for (const auto &[name, refusal] : refusals)
      if (!refusal.empty())
        note(cat("leaving out ", name, ": ", refusal));
  }

  void check(Evaluator &evaluator, uint64_t seed) {
    auto [kernel, point] =
        (rejected ? rejectedCase : legalCase)(family, seed, targets);
    Trial trial = evaluator.evaluate(*kernel, point, CacheMode::Warm, 0);
    std::vector<Violation> broken = kernel->violations(point);
    bool passed = trial.status == Status::Ok;
    bool undefined =
        std::ranges::count(broken, Rule::Hardware, &Violation::basis) != 0;
    bool expected = rejected ? !passed || undefined : passed;

    std::scoped_lock lock(mutex);
    unexpected |= !expected;
    ++verdicts[passed && undefined ? "ok here but against a hardware rule"
                                   : toString(trial.status)];
    Json line = trial;
    line.update(
        Json{{"seed", seed}, {"expected", expected}, {"rules", Json::array()}});
    for (const Violation &violation : broken)
      line["rules"].push_back(violation.rule);
    if (json)
      printJson(line);
    else if (!expected)
      printLines(
          {cat("seed ", seed, ": ", toString(trial.status), ": ",
               passed ? "rejected only for " + dump(line["rules"])
                      : trial.reason),
           "  " + shellWords({"--target", kernel->target.name, "--problem",
                              dump(kernel->problem), "--config",
                              formatConfig(*kernel, point)})});
    std::fflush(stdout);
  }

  uint64_t count = 100, firstSeed = 0;
  std::string family = "matmul", device = "cpu", compiler = kBuiltInCompiler;
  std::vector<Target> targets = builtInTargets();
  size_t jobs = RunOptions::defaultJobs();
  bool rejected = false, json = false;

  std::atomic<uint64_t> next = 0;
  std::mutex mutex;
  std::map<std::string, size_t> verdicts;
  bool unexpected = false;
};

} // namespace

Action defineSweep(CLI::App &app) { return defineCommand<SweepCommand>(app); }

} // namespace xetune
