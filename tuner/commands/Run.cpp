#include "space/Family.h"
#include "space/Text.h"
#include "tuner/commands/Choice.h"
#include "tuner/commands/Output.h"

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

namespace {

class RunCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.add_option("--config", config,
                   "Inline YAML; by default, lookup's answer");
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
    plan.target = targetOf(plan);
    TensorFiles in = parseFiles(inputs, "--input");
    TensorFiles out = parseFiles(outputs, "--output");
    if (plan.jobs.size() > 1 && !(in.empty() && out.empty()))
      throw InputError(
          "--input and --output need one problem; pick it with --problem");
    Evaluator evaluator(chooseDevice(plan.device),
                        ownWorkers(plan.seed, options.timeout));
    printDeviceNote(evaluator, plan, *plan.target);
    return forEachConfig(
        options, plan, config, [&](const Kernel &kernel, const Point &point) {
          std::vector<Tensor> tensors = kernel.tensors();
          checkFits(tensors, evaluator.device.info);
          Strings names;
          for (const Tensor &tensor : outputsOf(tensors))
            names.push_back(tensor.name);
          for (const auto &[name, path] : out)
            if (!std::ranges::count(names, name))
              throw InputError(unknownName("output", name, names));
          Trial trial =
              evaluator.evaluate(kernel, point, plan.cache, samples, in, out);
          report(kernel, point, trial);
          return trial.status == Status::Ok ? Success : NegativeAnswer;
        });
  }

private:
  void report(const Kernel &kernel, const Point &point,
              const Trial &trial) const {
    bool passed = trial.status == Status::Ok;
    if (!passed)
      note(cat(toString(trial.status), ": ", trial.reason));
    if (options.json) {
      Json line = trial;
      line["verified"] = passed;
      printJson(line);
      return;
    }
    printLine(
        cat(describe(kernel.problem), "\n  ", formatConfig(kernel, point)));
    printLine(passed ? "  verified on " + trial.verification : "  failed");
    const DeviceId &device = trial.series.device;
    if (trial.timeUs)
      printLine(cat("  ", formatTime(trial.timeUs),
                    device.kind == DeviceId::Model
                        ? cat(", estimated for ", kernel.target.name)
                        : cat(", the median of ", trial.samplesUs.size(),
                              " runs measured on ", device.name)));
  }

  RunOptions options;
  std::optional<std::string> config;
  Strings inputs, outputs;
  std::optional<size_t> samples;
};

const RegisterCommand kRun("run", "Verify and time one config",
                           defineCommand<RunCommand>);

} // namespace
} // namespace xetune
