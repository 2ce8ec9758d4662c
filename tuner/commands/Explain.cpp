#include "space/Explain.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/commands/Choice.h"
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
  line["lane_level"] = false;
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
                   "Inline YAML; by default, lookup's answer");
  }

  int run() {
    Run plan = options.load();
    Target target = targetOf(plan);
    std::optional<RunLookup> lookup;
    if (!config)
      lookup.emplace(options, plan, target);
    int exitCode = Success;
    for (const Job &job : plan.jobs) {
      auto kernel = bindKernel(job.problem, target);
      auto work = [&](const Kernel &sized, const Config &chosen) {
        return explainOne(sized, chosen) ? Success : NegativeAnswer;
      };
      if (config) {
        exitCode = std::max<int>(exitCode, work(*kernel, parseConfig(*config)));
        continue;
      }
      Answer answer = lookup->find(*kernel);
      source = toString(answer.source);
      auto ofPoint = [&](const Kernel &sized, const Point &point) -> int {
        return work(sized, sized.toConfig(point));
      };
      exitCode =
          std::max(exitCode, forEachOfTable(*kernel, answer.dispatch, ofPoint));
    }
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
      line["source"] = source;
      printJson(line);
      return legal;
    }
    printLine(cat(describe(kernel.problem), legal ? ": legal" : ": illegal",
                  source ? cat(", and lookup's answer (", *source, ")") : ""));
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
    printLines({cat("Nearest legal config (", join(changes), "):"),
                "  " + formatConfig(kernel, *shown)});
    return false;
  }

  RunOptions options;
  std::optional<std::string> config;
  /// Of lookup's answer.
  std::optional<std::string> source;
};

} // namespace

Action defineExplain(CLI::App &app) {
  return defineCommand<ExplainCommand>(app);
}

} // namespace xetune
