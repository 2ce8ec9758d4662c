// What the commands share. Each command has a file, and a row in Main.cpp.
#pragma once

#include "db/encoding/Json.h"
#include "tuner/input/RunFile.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace xetune {

struct EvaluatorOptions;

enum ExitCode { Success, NegativeAnswer, BadInput, MachineFailure };

/// Runs a command once its flags are parsed, and returns its exit code. It may
/// throw `InputError`, `MachineError` or `CandidateError`.
using Action = std::function<int()>;

// Each adds its command's flags.
Action defineBench(CLI::App &), defineBundle(CLI::App &),
    defineCompile(CLI::App &), defineDashboard(CLI::App &),
    defineExport(CLI::App &), defineImport(CLI::App &),
    defineDbList(CLI::App &), defineMerge(CLI::App &),
    defineDevices(CLI::App &), defineExplain(CLI::App &),
    defineExtract(CLI::App &), defineLookup(CLI::App &),
    defineRegress(CLI::App &), defineReplay(CLI::App &),
    defineReport(CLI::App &), defineReproduce(CLI::App &),
    defineRun(CLI::App &), defineSpace(CLI::App &), defineSubmit(CLI::App &),
    defineSweep(CLI::App &), defineTune(CLI::App &);

/// For a type with `void define(CLI::App &)` and `int run()`, whose fields take
/// the flags' values.
template <typename Command>
Action defineCommand(CLI::App &app) {
  auto command = std::make_shared<Command>();
  command->define(app);
  return [command] { return command->run(); };
}

/// The flags of the commands that take problems.
struct RunOptions {
  void define(CLI::App &app);
  /// The run file or `--problem`, with the flags on top.
  Run load(Sources sources = Sources::Checked) const;
  /// Applies `--target`, `--device`, `--cache`, `--seed` and `--db`.
  Run withFlags(Run run) const;
  /// `--compiler`, with `--timeout` as its deadline.
  std::optional<CompilerSpec> givenCompiler() const;
  /// `--db` as often as it was given, else the run's database.
  Strings databases(const Run &run) const;

  std::string file;
  std::optional<std::string> problem, target, device, strategy, space, cache,
      compiler;
  Strings db;
  std::optional<int64_t> budget, seed, kernels;
  size_t jobs = defaultJobs();
  double timeout = 120;
  bool json = false;

  static size_t defaultJobs();
};

/// For the help of `--device`.
constexpr const char *kDeviceHelp =
    "auto, gpu, or one of those that 'xetune devices' lists";

/// Starts workers from this very program, even if its file has been replaced.
EvaluatorOptions ownWorkers(uint64_t seed, double timeout);

/// The run's target, else that of the GPU found, else b580; with the run's
/// compiler, which may be only a name.
Target targetOf(const Run &run);

/// The same for a command that compiles; see `prepareCompiler`.
Target targetToCompileFor(const Run &run);

/// For the help of `--compiler`.
constexpr const char *kCompilerHelp =
    "builtin, the path of an mlir-opt, or inline YAML";

} // namespace xetune
