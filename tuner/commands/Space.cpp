#include "space/Explain.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"

namespace xetune {
namespace {

class SpaceCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    auto *counting = app.add_flag("--count", count, "Print how many there are");
    auto *sampling = app.add_option("--sample", sample, "Print N at random")
                         ->check(CLI::Range(1, 10'000'000))
                         ->excludes(counting);
    app.add_option("--top", top, "Print the cost model's best N")
        ->check(CLI::Range(1, 100'000))
        ->excludes(counting, sampling);
  }

  int run() {
    Run plan = options.load();
    Target target = targetOf(plan);
    int exitCode = Success;
    for (const Job &job : plan.jobs) {
      auto kernel = bindKernel(job.problem, target);
      BuiltSpace built = buildSpace(*kernel, {job.space});
      if (built.emptiedBy) {
        note(cat(describe(job.problem), ": no config is legal [",
                 built.emptiedBy->rule, "]: ", built.emptiedBy->message));
        exitCode = NegativeAnswer;
      }
      if (count && kernel->hasRulesOnDemand())
        note("this counts the configs that meet the constraints; the other "
             "rules are checked as each is read");
      if (count && options.json)
        printJson({{"problem", job.problem}, {"count", built.space.size()}});
      else if (count)
        printLine(
            cat(describe(job.problem), ": ", built.space.size(), " configs"));
      else
        list(*kernel, built.space, plan.seed);
    }
    return exitCode;
  }

private:
  void list(const Kernel &kernel, const Space &space, uint64_t seed) const {
    auto print = [&](const Point &point) {
      if (kernel.hasRulesOnDemand() && !kernel.violations(point).empty())
        return true;
      double estimate = kernel.estimate(point).timeUs;
      if (options.json)
        printJson({{"problem", kernel.problem},
                   {"config", kernel.toConfig(point)},
                   {"estimate_us", estimate}});
      else
        printLine(fmt::format("{:>10}  {}", formatTime(estimate),
                              formatConfig(kernel, point)));
      return true;
    };
    if (!options.json)
      printLine(cat("# ", describe(kernel.problem), ": ", space.size(),
                    " configs, with estimates for ", kernel.target.name));
    if (top) {
      for (const Ranked &ranked : bestLegal(kernel, space, top))
        print(ranked.point);
    } else if (sample) {
      std::ranges::for_each(sampleLegal(kernel, space, sample, seed), print);
    } else {
      space.forEach(print);
    }
  }

  RunOptions options;
  bool count = false;
  size_t sample = 0, top = 0;
};

} // namespace

Action defineSpace(CLI::App &app) { return defineCommand<SpaceCommand>(app); }

} // namespace xetune
