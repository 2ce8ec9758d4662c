#include "db/lookup/AnswerJson.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/commands/Choice.h"
#include "tuner/commands/Output.h"
#include "tuner/reports/Names.h"

namespace xetune {

static std::string provenance(const Answer &answer, const Kernel &kernel) {
  const Target &target = kernel.target;
  bool isRange = kernel.problem.isRange();
  if (!answer.trial)
    return cat("default: the cost model's first choice for ", target.name,
               ", since no stored winner suits this problem");
  const Series &series = answer.trial->series;
  std::string text =
      cat("nearest: adapted from ", describeNeighbour(answer, target));
  std::string time = answer.timeUs && !isRange ? formatTime(answer.timeUs)
                                               : "its range's table,";
  if (answer.source == Answer::Measured)
    text = cat("measured: ", time, " on ", series.device.name, ", ",
               toString(series.cache), " cache");
  else if (answer.source == Answer::Estimated)
    text = cat("estimated: ", time, " for ", target.name);
  return text + (answer.stale ? " (stale: tune it again)" : "");
}

namespace {

class LookupCommand {
public:
  void define(CLI::App &app) { options.define(app); }

  int run() {
    Run plan = options.load();
    Target target = targetOf(plan);
    // A lookup runs no program.
    target.compiler = compilerNamed(target.compiler.name);
    RunLookup lookup(options, plan, target);
    for (const std::string &path : lookup.absent())
      note(cat("there is no database ", path));
    for (const Job &job : plan.jobs) {
      auto kernel = bindKernel(job.problem, target);
      print(job.names, *kernel, lookup.find(*kernel));
    }
    return Success;
  }

private:
  void print(const Strings &names, const Kernel &kernel,
             const Answer &answer) const {
    if (options.json) {
      Json line = toJson(kernel, answer);
      line["names"] = names;
      return printJson(line);
    }
    printLines(
        {labelOf(names, kernel.problem), "  " + provenance(answer, kernel)});
    if (kernel.problem.isRange()) {
      printDispatch(kernel, answer.dispatch, answer.timesUs);
      for (int number = 1; const Config &config : configsOf(answer.dispatch))
        printLine(cat("  kernel ", number++, ": ",
                      formatConfig(kernel, kernel.toPoint(config))));
      return;
    }
    printLine("  " + formatConfig(kernel, answer.point));
    printLayouts(kernel, answer.point);
  }

  RunOptions options;
};

} // namespace

Action defineLookup(CLI::App &app) { return defineCommand<LookupCommand>(app); }

} // namespace xetune
