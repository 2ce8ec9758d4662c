#include "space/Explain.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"

namespace xetune {

static Json explanationJson(const Kernel &kernel,
                            const Explanation &explanation) {
  bool legal = explanation.reasons.empty();
  Json line = {{"problem", kernel.problem},
               {"config", kernel.toConfig(explanation.point)},
               {"legal", legal},
               {"reasons", Json::array()},
               {"nearest", nullptr},
               {"layouts", nullptr}};
  for (const Violation &reason : explanation.reasons)
    line["reasons"].push_back(
        {{"rule", reason.rule}, {"message", reason.message}});
  if (!legal)
    return line;
  Estimate estimate = kernel.estimate(explanation.point);
  line["layouts"] = layoutsOf(kernel, explanation.point);
  line["lane_level"] = kernel.isLaneLevel(explanation.point);
  line["estimate_us"] = estimate.timeUs;
  line["bottleneck"] = estimate.bottleneck();
  for (const auto &[part, time] : estimate.parts())
    line["breakdown_us"][part] = time;
  return line;
}

static void printLegal(const Kernel &kernel, const Point &point) {
  printLine("  " + formatConfig(kernel, point));
  printLayouts(kernel, point);
  Estimate estimate = kernel.estimate(point);
  printLine(fmt::format(
      "Estimated for {}: {} in {:.2f} waves at {:.0f}% occupancy. "
      "The bottleneck is {}; each part alone would take:",
      kernel.target.name, formatTime(estimate.timeUs), estimate.waves,
      100 * estimate.occupancy, estimate.bottleneck()));
  for (const auto &[part, time] : estimate.parts())
    printLine(fmt::format("  {:<8}{:>12}", part, formatTime(time)));
}

namespace {

class ExplainCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.add_option("--config", config,
                   "Inline YAML; knobs left out are filled in")
        ->required();
  }

  int run() {
    Run plan = options.load();
    Target target = targetOf(plan);
    Config typed = parseConfig(config);
    int exitCode = Success;
    for (const Job &job : plan.jobs)
      if (!explainOne(*bindKernel(job.problem, target), typed))
        exitCode = NegativeAnswer;
    return exitCode;
  }

private:
  bool explainOne(const Kernel &kernel, const Config &typed) const {
    Explanation explanation = explain(kernel, typed);
    bool legal = explanation.reasons.empty();
    std::optional<Point> shown =
        legal ? explanation.point : nearestLegal(kernel, kernel.toPoint(typed));
    if (options.json) {
      Json line = explanationJson(kernel, explanation);
      if (!legal && shown)
        line["nearest"] = kernel.toConfig(*shown);
      printJson(line);
      return legal;
    }
    printLine(cat(describe(kernel.problem), legal ? ": legal" : ": illegal"));
    for (const Violation &reason : explanation.reasons)
      printLine(cat("  [", reason.rule, "] ", reason.message));
    if (!shown) {
      printLine("No config is legal.");
      return false;
    }
    if (legal) {
      printLegal(kernel, *shown);
      return true;
    }
    Strings changes;
    for (const auto &[knob, value] : kernel.toConfig(explanation.point))
      if (int32_t nearest = (*shown)[kernel.knobIndex(knob)]; nearest != value)
        changes.push_back(cat(knob, " ", value, " -> ", nearest));
    printLine(cat("Nearest legal config (", join(changes), "):\n  ",
                  formatConfig(kernel, *shown)));
    return false;
  }

  RunOptions options;
  std::string config;
};

const RegisterCommand kExplain("explain",
                               "Say whether a config is legal, and why not",
                               defineCommand<ExplainCommand>);

} // namespace
} // namespace xetune
