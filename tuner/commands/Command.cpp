#include "tuner/commands/Command.h"

#include "codegen/compiler/Toolchain.h"
#include "tuner/worker/Evaluator.h"

#include <tbb/info.h>

namespace xetune {

/// With more than 8, a strategy would propose too far ahead of its results.
size_t RunOptions::defaultJobs() {
  return std::min(tbb::info::default_concurrency(), 8);
}

void RunOptions::define(CLI::App &app) {
  app.add_option("file", file, "Run file");
  app.add_option("--problem", problem, "Inline YAML, in place of a run file");
  app.add_option("--target", target, "GPU to compile for, or a target file");
  app.add_option("--device", device, kDeviceHelp);
  app.add_option("--compiler", compiler, kCompilerHelp);
  app.add_option("--db", db, "Database; repeat it to layer lookups")
      ->allow_extra_args(false);
  app.add_option("--strategy", strategy, "auto, model, random or exhaustive");
  app.add_option("--budget", budget, "Candidates for each problem")
      ->check(CLI::Range(1, INT32_MAX).description(""));
  app.add_option("--kernels", kernels, "The most binaries for one range")
      ->check(CLI::Range(size_t{1}, kMaxKernels).description(""));
  app.add_option("--seed", seed, "Seeds the search and the inputs")
      ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""));
  app.add_option("--space", space, "Inline YAML that narrows knobs");
  app.add_option("--cache", cache, "cold or warm");
  app.add_option("--jobs", jobs, "Candidates to compile at once")
      ->check(CLI::Range(1, 256));
  app.add_option("--timeout", timeout,
                 "Seconds before a compile or a run is given up")
      ->check(CLI::Range(1.0, 1e6).description(""));
  app.add_flag("--json", json, "Print JSON Lines");
}

std::optional<CompilerSpec> RunOptions::givenCompiler() const {
  if (!compiler)
    return std::nullopt;
  CompilerSpec spec = parseCompiler(*compiler);
  spec.timeout = timeout;
  return spec;
}

Run RunOptions::load(Sources sources) const {
  if (file.empty() == !problem)
    throw InputError("give either a run file or --problem "
                     "'{kernel: matmul, m: 512, n: 512, k: 512}'");
  Run run{.compiler = givenCompiler()};
  if (!problem)
    run = loadRunFile(file, run.compiler, sources);
  if (run.compiler)
    run.compiler->timeout = timeout;
  if (problem)
    run.jobs = parseProblems(*problem, sourcesFor(run, sources));
  run = withFlags(std::move(run));
  if (strategy)
    run.strategy = parseStrategy(*strategy);
  if (space)
    narrowJobs(run.jobs, *space);
  if (budget)
    run.budget.candidates = *budget;
  if (kernels)
    run.kernels = *kernels;
  return run;
}

Run RunOptions::withFlags(Run run) const {
  if (target)
    run.target = resolveTarget(*target);
  if (device)
    run.device = parseDevice(*device);
  if (cache)
    run.cache = parseCacheMode(*cache);
  if (seed)
    run.seed = *seed;
  run.db = databases(run).front();
  return run;
}

Strings RunOptions::databases(const Run &run) const {
  return db.empty() ? Strings{run.db} : db;
}

EvaluatorOptions ownWorkers(uint64_t seed, double timeout) {
  return {.program = "/proc/self/exe", .seed = seed, .timeout = timeout};
}

Target targetOf(const Run &run) {
  return (run.target ? *run.target : defaultTarget(run.device))
      .with(run.compiler.value_or(CompilerSpec()));
}

Target targetToCompileFor(const Run &run) {
  Target target = targetOf(run);
  prepareCompiler(target);
  return target;
}

} // namespace xetune
