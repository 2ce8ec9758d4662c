#include "tuner/commands/SelfTest.h"

#include "space/Explain.h"
#include "space/Text.h"
#include "tuner/commands/Output.h"
#include "tuner/loop/SelfTest.h"
#include "tuner/worker/Evaluator.h"

namespace xetune {

/// A failure of the machine is part of the report too.
static Json tryKernel(Evaluator &evaluator, const Kernel &kernel) {
  constexpr size_t kSamples = 5;
  Point point = defaultConfig(kernel);
  Json line;
  try {
    checkFits(kernel.tensors(), evaluator.device.info);
    line = evaluator.evaluate(kernel, point, CacheMode::Cold, kSamples);
  } catch (const MachineError &error) {
    line = evaluator.startTrial(kernel, point, CacheMode::Cold);
    line.update(Json{{"status", "machine_error"}, {"reason", error.what()}});
  }
  bool passed = line.at("status") == "ok";
  line.update(Json{{"selector", evaluator.device.info.selector},
                   {"verified", passed},
                   {"fraction_of_peak", nullptr}});
  if (passed && evaluator.device.idFor(kernel.target).kind == DeviceId::Gpu)
    line["fraction_of_peak"] =
        peakTimeUs(kernel) / line.at("time_us").get<double>();
  return line;
}

static Strings rowOf(const Kernel &kernel, const Json &line) {
  const Json &share = line.at("fraction_of_peak");
  return {describe(kernel.problem), line.at("status"),
          formatTime(line.value("time_us", std::optional<double>())),
          share.is_null() ? "-"
                          : fmt::format("{:.0f}%", 100 * share.get<double>()),
          line.value("verification", "")};
}

static int testDevice(const DeviceChoice &choice, const Target &target,
                      const Strings &families, bool quick, bool json) {
  Evaluator evaluator(choice, ownWorkers(0, RunOptions().timeout));
  bool isTarget = choice.idFor(target).kind == DeviceId::Gpu;
  int exitCode = Success;
  std::vector<Strings> table = {
      {"problem", "status", "time", "of peak", "verified on"}};
  Strings failures;
  for (const std::string &family : families) {
    note(cat("trying ", family, " on ", choice.info.selector));
    auto kernel =
        bindKernel(selfTestProblem(family, isTarget && !quick), target);
    Json line = tryKernel(evaluator, *kernel);
    if (json)
      printJson(line);
    table.push_back(rowOf(*kernel, line));
    if (line.at("verified"))
      continue;
    exitCode = std::max<int>(exitCode, line.at("status") == "machine_error"
                                           ? MachineFailure
                                           : NegativeAnswer);
    failures.push_back(
        cat("\n", family, ": ", line.at("reason").get<std::string>(),
            "\n  xetune run --device ", choice.info.selector, " --target ",
            target.name, " --problem ", shellQuote(dump(line.at("problem"))),
            " --config ", shellQuote(dump(line.at("config")))));
  }
  if (json)
    return exitCode;
  printLine(cat("\nMeasured on ", choice.info.selector,
                isTarget ? cat(", a ", target.name,
                               ", with untuned configs and a cold cache:")
                         : cat(", which is no ", target.name,
                               "; the times say nothing about that GPU:")));
  printTable(table);
  std::ranges::for_each(failures, printLine);
  printLine(cat("\n", families.size() - failures.size(), " of ",
                families.size(), " passed"));
  return exitCode;
}

void SelfTest::define(CLI::App &app, CLI::Option *flag) {
  for (CLI::Option *option :
       {app.add_option("--device", device, deviceHelp("auto, gpu, cpu")),
        app.add_option("--target", target, "In place of the GPU's own"),
        app.add_option("--kernel", kernels, "Only these families"),
        app.add_flag("--quick", quick, "Small problems, also on a GPU")})
    option->needs(flag);
}

int SelfTest::run(bool json) const {
  Run plan{.device = parseDevice(device)};
  if (plan.device == "model")
    throw InputError("the model runs no kernel; test cpu or gpu");
  if (target)
    plan.target = loadTarget(*target);
  Strings families = selfTestFamilies();
  for (const std::string &name : kernels)
    if (!std::ranges::count(families, name))
      throw InputError(unknownName("kernel", name, families));
  int exitCode = Success;
  for (const DeviceChoice &choice : chooseDevices(plan.device))
    exitCode =
        std::max(exitCode,
                 testDevice(choice, targetOf(plan),
                            kernels.empty() ? families : kernels, quick, json));
  return exitCode;
}

} // namespace xetune
