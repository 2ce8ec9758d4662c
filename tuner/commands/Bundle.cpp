#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/commands/Choice.h"
#include "tuner/commands/Output.h"
#include "tuner/formats/BundleWriter.h"
#include "tuner/worker/Bundled.h"

#include <filesystem>

namespace xetune {

static Json originOf(const Answer &answer, const Kernel &kernel,
                     const Evaluator &evaluator) {
  const std::optional<Winner> &trial = answer.trial;
  return {{"source", toString(answer.source)},
          {"compiler", kernel.target.compiler.name},
          {"device", trial ? Json(trial->series.device.name) : Json()},
          {"from_target", trial ? Json(trial->series.target) : Json()},
          {"time_us", answer.timeUs},
          {"times_us", answer.timesUs},
          {"stale", answer.stale},
          {"tuned_with", trial ? Json(*trial->tools) : Json()},
          {"built_with", evaluator.tools(kernel.target.compiler)}};
}

namespace {

class BundleCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.remove_option(app.get_option("--target"));
    app.add_option("--target", targets,
                   "GPU to build for, or a target file; repeat it for several")
        ->allow_extra_args(false)
        ->delimiter(',');
    app.add_option("-o,--output", path, "The bundle to write")->required();
    app.add_flag("--strict", strict, "Fail on a problem that was not tuned");
  }

  int run() {
    Run plan = options.load();
    checkOutput(plan);
    Evaluator evaluator(chooseDevice("cpu"),
                        ownWorkers(plan.seed, options.timeout));
    if (!evaluator.ocloc)
      note("no recent ocloc, so the bundle has SPIR-V and no native code");
    std::set<std::string> built;
    for (size_t i = 0; i < std::max<size_t>(targets.size(), 1); ++i) {
      if (!targets.empty())
        plan.target = resolveTarget(targets[i]);
      Target target = targetToCompileFor(plan);
      if (!built.insert(target.name).second)
        continue;
      RunLookup lookup(options, plan, target);
      for (const Job &job : plan.jobs) {
        auto kernel = bindKernel(unpinned(job.problem), target);
        writer.addProblem(kernel->problem, job.names,
                          tensorsToManifest(*kernel));
        add(*kernel, lookup.find(*kernel), evaluator);
      }
    }
    writer.write(path);
    if (options.json) {
      std::ranges::for_each(lines, printJson);
      return Success;
    }
    printTable(rows);
    printLine(cat("wrote ", path, " (",
                  ceilDiv(int64_t(std::filesystem::file_size(path)), 1024),
                  " KiB)"));
    return Success;
  }

private:
  void checkOutput(const Run &plan) const {
    if (path == "-")
      throw InputError("a bundle is a file; give -o its path");
    Strings inputs = options.databases(plan);
    inputs.push_back(options.file);
    for (const std::string &input : inputs)
      if (std::error_code absent;
          std::filesystem::equivalent(input, path, absent))
        throw InputError(cat("-o would overwrite ", input,
                             "; give the bundle another name"));
  }

  /// What no trial of today's lowering has verified is verified here.
  void verify(const Kernel &kernel, const Answer &answer,
              Evaluator &evaluator) const {
    bool isTuned =
        answer.source == Answer::Measured || answer.source == Answer::Estimated;
    if (strict && !isTuned)
      throw CandidateError(Status::CompileError,
                           cat(describe(kernel.problem), " is not tuned for ",
                               kernel.target.name,
                               "; tune it, or drop --strict"));
    if (isTuned && !answer.stale && kernel.target.compiler.isBuiltIn())
      return;
    note(cat(describe(kernel.problem),
             isTuned ? ": verifying its kernels as they compile today"
                     : cat(" is not tuned for ", kernel.target.name,
                           "; verifying lookup's answer")));
    auto check = [&](const Kernel &sized, const Point &point) {
      evaluator.verify(sized, point);
      return Success;
    };
    if (answer.dispatch.empty())
      check(kernel, answer.point);
    else
      forEachOfTable(kernel, answer.dispatch, check);
  }

  void add(const Kernel &kernel, const Answer &answer, Evaluator &evaluator) {
    verify(kernel, answer, evaluator);
    std::vector<BundleWriter::Binary> binaries;
    for (const Config &config : answer.dispatch.empty()
                                    ? std::vector{kernel.toConfig(answer.point)}
                                    : configsOf(answer.dispatch)) {
      auto [spirv, native, launches] =
          evaluator.pack(kernel, kernel.toPoint(config));
      binaries.push_back({.config = config,
                          .spirv = spirv,
                          .native = native,
                          .launches = launches});
    }
    writer.addBinaries(kernel.problem, kernel.target, answer.dispatch, binaries,
                       originOf(answer, kernel, evaluator));
    lines.push_back({{"problem", kernel.problem},
                     {"target", kernel.target.name},
                     {"compiler", kernel.target.compiler.name},
                     {"source", toString(answer.source)},
                     {"config", kernel.toConfig(answer.point)},
                     {"dispatch", answer.dispatch}});
    rows.push_back({describe(kernel.problem), kernel.target.name,
                    toString(answer.source), cat(binaries.size())});
  }

  RunOptions options;
  Strings targets;
  std::string path;
  bool strict = false;

  BundleWriter writer;
  std::vector<Json> lines;
  std::vector<Strings> rows = {{"problem", "target", "source", "kernels"}};
};

const RegisterCommand
    kBundle("bundle", "Write the best known kernels to one file, to ship",
            defineCommand<BundleCommand>);

} // namespace

} // namespace xetune
