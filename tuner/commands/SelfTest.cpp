#include "tuner/commands/SelfTest.h"

#include "codegen/custom/Probes.h"
#include "codegen/system/OutputFile.h"
#include "space/Explain.h"
#include "space/Text.h"
#include "tuner/commands/Output.h"
#include "tuner/loop/SelfTest.h"
#include "tuner/worker/Evaluator.h"

namespace xetune {

/// A failure of the machine is part of the report too.
static Json tryKernel(Evaluator &evaluator, const Kernel &kernel,
                      size_t samples) {
  Point point = defaultConfig(kernel);
  Json line;
  try {
    checkFits(kernel.tensors(), evaluator.device);
    line = evaluator.evaluate(kernel, point, CacheMode::Cold, samples);
  } catch (const MachineError &error) {
    line = evaluator.startTrial(kernel, point, CacheMode::Cold);
    line.update(Json{{"status", "machine_error"}, {"reason", error.what()}});
  }
  bool passed = line.at("status") == "ok";
  line.update(Json{{"selector", evaluator.device.selector},
                   {"verified", passed},
                   {"fraction_of_peak", nullptr}});
  if (passed && samples > 0 && evaluator.device.idFor(kernel.target).isTarget())
    line["fraction_of_peak"] =
        peakTimeUs(kernel, point) / line.at("time_us").get<double>();
  return line;
}

static Strings rowOf(const std::string &name, const Json &line) {
  const Json &share = line.at("fraction_of_peak");
  return {name, line.at("status"),
          formatTime(line.value("time_us", std::optional<double>())),
          share.is_null() ? "-"
                          : fmt::format("{:.0f}%", 100 * share.get<double>()),
          line.value("verification", "")};
}

/// Why a kernel failed, and how to repeat that.
static Strings describeFailure(const Json &line,
                               const std::string &reportFile) {
  std::string command =
      cat("  xetune run --device ", line.at("selector").get<std::string>(),
          " --target ", line.at("target").get<std::string>(), " --problem ");
  std::string reason = line.at("reason");
  if (!line.contains("probe"))
    return {
        "",
        cat(line.at("problem").at("kernel").get<std::string>(), ": ", reason),
        cat(command, shellQuote(dump(line.at("problem"))), " --config ",
            shellQuote(dump(line.at("config"))))};
  std::string name = line.at("probe");
  return {"",
          cat(name, ": xetune assumes that ",
              line.at("assumption").get<std::string>(), "."),
          "  " + reason,
          cat(command, "\"$(jq -c 'first(.results[] | select(.probe == \"",
              name, "\")).problem' ", shellQuote(reportFile), ")\"")};
}

std::vector<Json> SelfTest::testDevice(const DeviceInfo &choice,
                                       const Target &target, bool json) const {
  // After a failure, an evaluator usually blames the machine if a known-good
  // kernel fails too. For a probe, that would hide which assumption is false.
  EvaluatorOptions options = ownWorkers(0, RunOptions().timeout);
  Evaluator evaluator(choice, options);
  options.checksMachine = false;
  Evaluator prober(choice, options);

  bool isTarget = choice.idFor(target).isTarget();
  std::vector<Json> lines;
  std::vector<Strings> table = {
      {"problem", "status", "time", "of peak", "verified on"}};
  auto record = [&](const std::string &name, const Json &line) {
    if (json)
      printJson(line);
    lines.push_back(line);
    table.push_back(rowOf(name, line));
  };
  // The cpu device gives the probes' expected results, so it is not probed.
  if (kernels.empty() && !choice.runsBitcode)
    for (const Probe &probe : probesFor(target.architecture)) {
      note(cat("probing ", probe.name, " on ", choice.selector));
      Json line = tryKernel(prober, *bindKernel(probe.problem, target), 0);
      line.update(
          Json{{"probe", probe.name}, {"assumption", probe.assumption}});
      record("probe " + probe.name, line);
    }
  for (const std::string &family :
       kernels.empty() ? selfTestFamilies() : kernels) {
    constexpr size_t kSamples = 5;
    note(cat("trying ", family, " on ", choice.selector));
    auto kernel =
        bindKernel(selfTestProblem(family, isTarget && !quick), target);
    if (std::optional<Violation> cause = buildSpace(*kernel).emptiedBy) {
      note(cat("the target cannot run it [", cause->rule,
               "]: ", cause->message));
      continue;
    }
    record(describe(kernel->problem), tryKernel(evaluator, *kernel, kSamples));
  }
  if (json)
    return lines;

  printLine("");
  printLine(cat("Measured on ", choice.selector,
                isTarget ? cat(", a ", target.name,
                               ", with untuned configs and a cold cache:")
                         : cat(", which is no ", target.name,
                               "; the times say nothing about that GPU:")));
  printTable(table);
  size_t passed = 0;
  for (const Json &line : lines)
    if (line.at("verified"))
      ++passed;
    else
      printLines(describeFailure(line, reportFile));
  printLines({"", cat(passed, " of ", lines.size(), " passed")});
  return lines;
}

void SelfTest::define(CLI::App &app, CLI::Option *flag) {
  for (CLI::Option *option :
       {app.add_option("--device", device, kDeviceHelp),
        app.add_option("--target", target, "In place of the GPU's own"),
        app.add_option("--kernel", kernels,
                       "Only these families, and no probes"),
        app.add_flag("--quick", quick, "Small problems, also on a GPU"),
        app.add_option("--report", reportFile, "Where to write the report")})
    option->needs(flag);
}

int SelfTest::run(bool json, Json report) const {
  Run plan{.device = parseDevice(device)};
  if (plan.device == "model")
    throw InputError("the model runs no kernel; test cpu or gpu");
  if (target)
    plan.target = resolveTarget(*target);
  Strings families = selfTestFamilies();
  for (const std::string &name : kernels)
    if (!std::ranges::count(families, name))
      throw InputError(unknownName("kernel", name, families));
  int exitCode = Success;
  std::ranges::for_each(whyNoGpu(plan.device), note);
  for (const DeviceInfo &choice : chooseDevices(plan.device)) {
    for (const Json &line : testDevice(choice, targetOf(plan), json)) {
      report["results"].push_back(line);
      if (!line.at("verified"))
        exitCode = std::max<int>(exitCode, line.at("status") == "machine_error"
                                               ? MachineFailure
                                               : NegativeAnswer);
    }
  }
  try {
    replaceFile(reportFile, report.dump(1) + "\n");
    note(cat("wrote ", reportFile, "; attach it to a bug report"));
  } catch (const std::runtime_error &error) {
    // The results have been printed, so a lost report is only a remark.
    note(error.what());
  }
  return exitCode;
}

} // namespace xetune
