#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/commands/Choice.h"
#include "tuner/commands/Output.h"
#include "tuner/worker/Bundled.h"

namespace xetune {

static TensorFiles parseFiles(const Strings &specs, const char *flag) {
  TensorFiles files;
  for (const std::string &spec : specs) {
    size_t equals = spec.find('=');
    if (equals == std::string::npos)
      throw InputError(
          cat(flag, " takes NAME=FILE, as in A=a.npy, not '", spec, "'"));
    if (!files.emplace(spec.substr(0, equals), spec.substr(equals + 1)).second)
      throw InputError(cat(flag, " names ", spec.substr(0, equals), " twice"));
  }
  return files;
}

/// The one that is asked for, else that for the GPU, else the first.
static Target targetIn(const runtime::Bundle &bundle, const Run &run) {
  Strings names;
  for (const runtime::Bundle::Target &target : bundle.targets)
    names.push_back(target.name);
  auto refusal = [&](const std::string &wanted) {
    return InputError(cat(bundle.archive.path, " has no code for ", wanted,
                          ", only for ", join(names)));
  };
  std::string name = names.front();
  if (DeviceInfo device = chooseDevice(run.device); device.isUsableGpu()) {
    std::optional<runtime::Bundle::Fit> fit =
        bundle.targetFor(device.details.pciId);
    if (!fit)
      throw refusal(device.details.name);
    name = names[fit->target];
  }
  if (run.target && !std::ranges::count(names, run.target->name))
    throw refusal(run.target->name);
  return run.target ? *run.target : resolveTarget(name);
}

namespace {

class RunCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.add_option("--config", config,
                   "Inline YAML; by default, lookup's answer");
    app.add_option("--bundle", bundlePath,
                   "Run this bundle's kernel for the problem")
        ->excludes("--config");
    app.add_option("--input", inputs, "NAME=FILE.npy, in place of random data")
        ->allow_extra_args(false);
    app.add_option("--output", outputs, "NAME=FILE.npy")
        ->allow_extra_args(false);
    app.add_option("--samples", samples,
                   "How often to time it; 0 only verifies")
        ->check(CLI::Range(0, 100'000));
  }

  int run() {
    Run plan = options.load();
    std::optional<BundleFile> bundle;
    if (bundlePath)
      plan.target = targetIn(bundle.emplace(*bundlePath).contents(), plan);
    plan.target = targetOf(plan);
    TensorFiles in = parseFiles(inputs, "--input");
    TensorFiles out = parseFiles(outputs, "--output");
    if ((plan.jobs.size() > 1 || (plan.jobs[0].problem.isRange() && !config)) &&
        !(in.empty() && out.empty()))
      throw InputError("--input and --output need one problem at one size; "
                       "pick it with --problem");
    EvaluatorOptions workers = ownWorkers(plan.seed, options.timeout);
    workers.needsReference = false;
    workers.bundle = bundlePath.value_or("");
    Evaluator evaluator(chooseDevice(plan.device), workers);
    printDeviceNote(evaluator, plan, *plan.target);
    auto work = [&](const Kernel &kernel, const Point &point) {
      std::vector<Tensor> tensors = kernel.tensors();
      checkFits(tensors, evaluator.device);
      Strings names;
      for (const Tensor &tensor : outputsOf(tensors))
        names.push_back(tensor.name);
      for (const auto &[name, path] : out)
        if (!std::ranges::count(names, name))
          throw InputError(unknownName("output", name, names));
      Trial trial =
          evaluator.evaluate(kernel, point, plan.cache, samples, in, out);
      report(kernel, point, trial, evaluator);
      return trial.status == Status::Ok ? Success : NegativeAnswer;
    };
    if (!bundle)
      return forEachConfig(options, plan, config, work);
    int exitCode = Success;
    for (const Job &job : plan.jobs) {
      Problem problem = bundle->find(job.problem);
      Target target = targetToCompileFor(plan);
      if (std::string name = bundle->compilerOf(problem, target.name);
          name != target.compiler.name) {
        if (evaluator.device.runsBitcode)
          throw InputError(
              cat("the cpu device compiles a bundle's config again; give its "
                  "compiler, ",
                  name, ", with --compiler"));
        target.compiler = compilerNamed(name);
      }
      auto kernel = bindKernel(problem, target);
      exitCode = std::max<int>(
          exitCode,
          work(*kernel, kernel->withNeutrals(kernel->toPoint(
                            bundle->configOf(problem, target.name)))));
    }
    return exitCode;
  }

private:
  void report(const Kernel &kernel, const Point &point, const Trial &trial,
              Evaluator &evaluator) const {
    bool passed = trial.status == Status::Ok;
    if (!passed)
      note(cat(toString(trial.status), ": ", trial.reason));
    if (options.json) {
      Json line = trial;
      line["verified"] = !trial.verification.empty();
      if (passed && evaluator.device.counts)
        line["counts"] = evaluator.count(kernel, point);
      if (bundlePath) {
        line["problem"] = withFixedSizes(kernel.problem);
        line["from"] = unpinned(kernel.problem);
      }
      printJson(line);
      return;
    }
    printLines({describe(kernel.problem), "  " + formatConfig(kernel, point)});
    if (passed && trial.verification.empty())
      printLine("  ran, but is not verified: the problem has no 'reference'");
    else
      printLine(passed ? "  verified on " + trial.verification : "  failed");
    const DeviceId &device = trial.series.device;
    if (trial.timeUs)
      printLine(cat("  ", formatTime(trial.timeUs),
                    device.isEstimate()
                        ? cat(", estimated for ", kernel.target.name)
                        : cat(", the median of ", trial.samplesUs.size(),
                              " runs measured on ", device.name)));
  }

  RunOptions options;
  std::optional<std::string> config, bundlePath;
  Strings inputs, outputs;
  std::optional<size_t> samples;
};

} // namespace

Action defineRun(CLI::App &app) { return defineCommand<RunCommand>(app); }

} // namespace xetune
