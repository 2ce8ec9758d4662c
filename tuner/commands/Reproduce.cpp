// Writes failed trials as folders that can go into a bug report.
#include "codegen/compiler/Launches.h"
#include "codegen/compiler/Toolchain.h"
#include "codegen/system/Files.h"
#include "space/Family.h"
#include "tuner/commands/Choice.h"
#include "tuner/commands/HistoryOptions.h"
#include "tuner/commands/Output.h"
#include "tuner/reports/Names.h"

#include <filesystem>

namespace fs = std::filesystem;

namespace xetune {

/// The last result of each config, from tuning or from `bench`, if it failed.
static std::vector<Trial> failuresOf(Database &database, const Series &series) {
  std::map<Config, Trial> newest;
  auto add = [&](const Trial &trial) {
    if (Trial &kept = newest[trial.config]; kept.recorded < trial.recorded)
      kept = trial;
  };
  database.forEachNewest(series, add);
  for (const HistoryEntry &entry : database.history(series))
    add(entry.trial);
  std::vector<Trial> failed;
  for (auto &[config, trial] : newest)
    if (trial.status != Status::Ok)
      failed.push_back(std::move(trial));
  return failed;
}

/// As the value of `--compiler`.
static std::string flagFor(const CompilerSpec &spec) {
  if (spec.command.empty())
    return spec.name;
  Json flag = {{spec.kind, spec.command}, {"name", spec.name}};
  if (!spec.pipeline.empty())
    flag["pipeline"] = spec.pipeline;
  return dump(flag);
}

static void writeScript(const fs::path &path, const std::string &folder,
                        const std::string &command) {
  writeFile(path, cat("#!/bin/sh\ncd ", folder, " || exit\n", command, "\n"));
  fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
}

/// What Intel's compiler was given, what it made of that, and how to ask again.
static void writeMachineCode(const Kernel &kernel, const Point &point,
                             const fs::path &folder) {
  constexpr double kTimeout = 600;
  Toolchain toolchain(Ocloc::find(), Cache::fromEnvironment());
  if (!toolchain.ocloc)
    return;
  Candidate candidate = toolchain.compile(kernel, point, /*withBitcode=*/false);
  const std::string &zebin = candidate.native;
  writeFile(folder / "kernel.bin", zebin);
  writeFile(folder / "kernel.asm",
            toolchain.ocloc->disassemble(zebin, kTimeout));
  writeFile(folder / "launches.json",
            dump(launchesToJson(candidate.signature, candidate.buildFlags)) +
                "\n");
  if (candidate.spirv.empty())
    return;
  writeFile(folder / "kernel.spv", candidate.spirv);
  writeScript(
      folder / "ocloc.sh", R"sh("$(dirname "$0")")sh",
      shellWords({toolchain.ocloc->path, "compile", "-spirv_input", "-file",
                  "kernel.spv", "-device", kernel.target.oclocDevice,
                  "-options", candidate.buildFlags}));
}

namespace {

class ReproduceCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.add_option("--config", config,
                   "Inline YAML; try this config now, in place of the stored "
                   "failures");
    app.add_option("-o,--output", output, "The folder to write; new or empty")
        ->required();
  }

  int run() {
    if (fs::exists(output) &&
        !(fs::is_directory(output) && fs::is_empty(output)))
      throw InputError(cat(output, " is in use; give -o a new folder"));
    if (config)
      tryConfig();
    else
      readFailures();
    if (written == 0)
      note("no trial has failed, so nothing was written");
    return written > 0 ? Success : NegativeAnswer;
  }

private:
  void tryConfig() {
    Run plan = options.load();
    seed = plan.seed;
    Evaluator evaluator(chooseDevice(plan.device),
                        ownWorkers(plan.seed, options.timeout));
    forEachConfig(
        options, plan, config, [&](const Kernel &kernel, const Point &point) {
          Trial trial = evaluator.evaluate(kernel, point, plan.cache, 0);
          if (trial.status != Status::Ok)
            write(trial, kernel.target);
          return Success;
        });
  }

  void readFailures() {
    HistoryScope scope(options);
    seed = scope.run.seed;
    Retimer retimer = scope.retimer(options.timeout);
    std::unique_ptr<Database> database = openExisting(scope.run.db);
    for (const Series &series : database->allSeries()) {
      if (!scope.includes(series))
        continue;
      std::vector<Trial> failures = failuresOf(*database, series);
      const Target *target = retimer.targetOf(series);
      if (target && target->compiler.name == series.compiler)
        for (const Trial &trial : failures)
          write(trial, *target);
      else if (!failures.empty())
        note(plainLine(cat("skipping ", nameOf(series.problem), ": ",
                           retimer.whyNot(series).value())));
    }
  }

  void write(const Trial &trial, const Target &target) {
    const Series &series = trial.series;
    fs::path folder =
        fs::path(output) / cat(++written, "-", toString(trial.status));
    fs::create_directories(folder);
    writeFile(folder / "diagnostic.txt", trial.reason + "\n");
    writeFile(folder / "trial.json", dump(trial) + "\n");
    const CompilerSpec &compiler = target.compiler;
    writeScript(
        folder / "run.sh",
        shellQuote(compiler.folder.empty() ? fs::current_path().string()
                                           : compiler.folder),
        shellWords({fs::read_symlink("/proc/self/exe"), "run", "--problem",
                    dump(series.problem), "--config", describe(trial.config),
                    "--target", options.target.value_or(series.target),
                    "--device", series.device.name, "--compiler",
                    flagFor(compiler), "--seed", cat(seed), "--samples", "0"}));
    try {
      Toolchain toolchain(std::nullopt, Cache::fromEnvironment());
      auto kernel = bindKernel(canonical(series.problem), target);
      Point point = kernel->withNeutrals(kernel->toPoint(trial.config));
      std::string command =
          toolchain.compilerFor(compiler).writeInput(*kernel, point, folder);
      if (!command.empty())
        writeScript(folder / "compile.sh", R"sh("$(dirname "$0")")sh", command);
      if (trial.status == Status::WrongResult &&
          series.device.speaksForTarget())
        writeMachineCode(*kernel, point, folder);
    } catch (const InputError &error) {
      note(cat(folder.string(), " has no IR: ", error.what()));
    } catch (const CandidateError &error) {
      note(cat(folder.string(), " has no IR: ", error.what()));
    }
    if (auto then = trial.tools.find("compiler");
        then != trial.tools.end() && then->second != compiler.version)
      note(cat(folder.string(), " failed under ", then->second,
               ", but its scripts run ", compiler.version));

    Json line = trial;
    line["folder"] = folder.string();
    if (options.json)
      printJson(line);
    else
      printLine(cat(folder.string(), ": ", nameOf(series.problem), ": ",
                    trial.reason.substr(0, trial.reason.find('\n'))));
  }

  RunOptions options;
  std::optional<std::string> config;
  std::string output;
  uint64_t seed = 0;
  size_t written = 0;
};

} // namespace

Action defineReproduce(CLI::App &app) {
  return defineCommand<ReproduceCommand>(app);
}

} // namespace xetune
