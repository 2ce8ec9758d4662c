#include "space/Explain.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/commands/Choice.h"
#include "tuner/commands/Explanation.h"
#include "tuner/commands/Output.h"
#include "tuner/reports/Evidence.h"
#include "tuner/reports/Names.h"

#include <deque>

namespace xetune {

/// The size at which to explain one kernel of a range's table: one at which it
/// was timed, or else the first that it serves.
static int64_t sizeFor(const Answer &answer, const Config &config) {
  for (auto [size, time] : answer.timesUs)
    if (entryFor(answer.dispatch, size).config == config)
      return size;
  return std::ranges::find(answer.dispatch, config, &DispatchEntry::config)
      ->from;
}

static Config configOf(const Specimen &specimen) {
  return specimen.kernel->toConfig(specimen.point);
}

namespace {

class ExplainCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.remove_option(app.get_option("--compiler"));
    app.add_option("--compiler", compilers,
                   cat(kCompilerHelp, "; give two to compare them"))
        ->allow_extra_args(false);
    app.add_option("--config", configs,
                   "Inline YAML; by default, lookup's answer. Give two to "
                   "compare them")
        ->allow_extra_args(false);
  }

  int run() {
    size_t count = std::max({configs.size(), compilers.size(), size_t{1}});
    if (count > 2)
      throw InputError("explain sets two configs or two compilers side by "
                       "side, and no more");
    for (size_t i = 0; i < count; ++i)
      addSide(i, count == 2);
    databases = openAllToRead(options.databases(sides.front().plan));
    bool isAllWell = true;
    for (const Job &job : sides.front().plan.jobs)
      isAllWell &= explainJob(job);
    return isAllWell ? Success : NegativeAnswer;
  }

private:
  struct Side {
    Run plan;
    Target target;
    std::optional<RunLookup> lookup;
  };

  void addSide(size_t index, bool isOneOfTwo) {
    if (!compilers.empty())
      options.compiler = compilers[index % compilers.size()];
    Side &side = sides.emplace_back();
    side.plan = options.load();
    side.target = targetOf(side.plan);
    side.lookup.emplace(options, side.plan, side.target);
    // A compiler that is only a name has nothing but its stored trials.
    if (!isOneOfTwo || side.target.compiler.isOnlyName())
      return;
    side.target = targetToCompileFor(side.plan);
    if (evaluator)
      return;
    evaluator.emplace(chooseDevice("model"),
                      ownWorkers(side.plan.seed, options.timeout));
    if (!evaluator->ocloc)
      note("no recent ocloc, so there is no machine code to compare");
  }

  bool explainJob(const Job &job) {
    if (!configs.empty())
      return explainConfig(job, job.problem, parseConfig(configs.front()));
    Side &side = sides.front();
    Answer answer = side.lookup->find(*bindKernel(job.problem, side.target));
    source = toString(answer.source);
    bool isAllWell = true;
    for (const Config &config : configsOf(answer.dispatch))
      isAllWell &= explainConfig(
          job,
          job.problem.isRange() ? pinnedAt(job.problem, sizeFor(answer, config))
                                : job.problem,
          config);
    return isAllWell;
  }

  /// `problem` is the job's, and may be pinned. `typed` is the first side's.
  bool explainConfig(const Job &job, const Problem &problem, Config typed) {
    std::vector<Specimen> legal;
    for (Side &side : sides) {
      auto kernel = bindKernel(problem, side.target);
      if (&side != &sides.front() && configs.size() == 2)
        typed = parseConfig(configs.back());
      else if (!legal.empty() && kernel->legalPoint(configOf(legal[0])))
        // Each compiler might complete a partial config in its own way.
        typed = configOf(legal[0]);
      Explanation explanation = explain(*kernel, typed);
      if (explanation.reasons.empty())
        legal.push_back(
            examine(side, job, std::move(kernel), explanation.point));
      else
        printIllegal(job, *kernel, typed, explanation);
    }
    if (legal.size() == 2)
      printPair(job, legal[0], legal[1]);
    else if (!legal.empty())
      printLegal(job, legal[0]);
    return legal.size() == sides.size() &&
           std::ranges::all_of(legal, &std::string::empty,
                               &Specimen::compileError);
  }

  Specimen examine(Side &side, const Job &job, std::unique_ptr<Kernel> kernel,
                   const Point &point) {
    Specimen found{.kernel = std::move(kernel), .point = point};
    // Without stored results, a lookup would only spend time on a default.
    if (std::ranges::any_of(databases, [&](const auto &database) {
          return !database->seriesOf(job.problem).empty() ||
                 !database->seriesOf(unpinned(job.problem)).empty();
        })) {
      auto whole = bindKernel(job.problem, side.target);
      Answer answer = side.lookup->find(*whole);
      Evidence evidence(*whole, answer, databases);
      const Trial *trial = evidence.failureOf(point);
      if (!trial)
        trial = evidence.nearest(*found.kernel, point);
      if (trial) {
        found.trial = *trial;
        found.isStale = answer.stale;
        found.binary = trial->binary;
        found.binaryHash = trial->binaryHash;
      }
    }
    if (evaluator && !side.target.compiler.isOnlyName())
      compile(found);
    return found;
  }

  void compile(Specimen &specimen) try {
    Compiled compiled = evaluator->compile(*specimen.kernel, specimen.point);
    // A GPU's trial has the spills of its driver's build.
    if (compiled.hash != specimen.binaryHash || !specimen.binary)
      specimen.binary = compiled.binary;
    specimen.binaryHash = compiled.hash;
    specimen.isRewritten = compiled.binary && compiled.binary->isRewritten;
  } catch (const CandidateError &error) {
    specimen.binary.reset();
    specimen.binaryHash.clear();
    specimen.compileError = error.what();
  }

  Json keysOf(const Job &job, const Kernel &kernel, const Point &point) const {
    return {{"problem", kernel.problem},
            {"names", job.names},
            {"compiler", kernel.target.compiler.name},
            {"config", kernel.toConfig(point)},
            {"source", source},
            {"legal", false},
            {"reasons", Json::array()},
            {"nearest", nullptr},
            {"layouts", nullptr}};
  }

  Json toJson(const Job &job, const Specimen &specimen) const {
    const Kernel &kernel = *specimen.kernel;
    Json line = keysOf(job, kernel, specimen.point);
    line["legal"] = true;
    for (const auto &[tensor, layout] : kernel.layouts(specimen.point))
      line["layouts"][tensor] = toString(layout);
    line["lane_level"] = false;
    line.update(timeToJson(specimen));
    return line;
  }

  void printTitle(const Job &job, const Kernel &kernel,
                  const char *verdict) const {
    printLine(cat(labelOf(job.names, kernel.problem), ": ", verdict,
                  source ? cat(", and lookup's answer (", *source, ")") : ""));
  }

  void printLegal(const Job &job, const Specimen &specimen) const {
    if (options.json)
      return printJson(toJson(job, specimen));
    printTitle(job, *specimen.kernel, "legal");
    printLine("  " + formatConfig(*specimen.kernel, specimen.point));
    printLayouts(*specimen.kernel, specimen.point);
    printTime(specimen);
  }

  void printPair(const Job &job, const Specimen &a, const Specimen &b) const {
    if (!options.json) {
      printTitle(job, *a.kernel, "legal");
      return printSideBySide(a, b);
    }
    printJson(toJson(job, a));
    Json second = toJson(job, b);
    second["differences"] = codeChanges(a, b);
    printJson(second);
  }

  void printIllegal(const Job &job, const Kernel &kernel, const Config &typed,
                    const Explanation &explanation) const {
    std::optional<Point> nearest = nearestLegal(kernel, kernel.toPoint(typed));
    if (options.json) {
      Json line = keysOf(job, kernel, explanation.point);
      for (const Violation &reason : explanation.reasons)
        line["reasons"].push_back(
            {{"rule", reason.rule}, {"message", reason.message}});
      if (nearest)
        line["nearest"] = kernel.toConfig(*nearest);
      return printJson(line);
    }
    printTitle(job, kernel, "illegal");
    if (sides.size() == 2)
      printLine(cat("  ", describe(typed), ", for the compiler ",
                    kernel.target.compiler.name));
    for (const Violation &reason : explanation.reasons)
      printLine(cat("  [", reason.rule, "] ", reason.message));
    if (!nearest)
      return printLine("No config is legal.");
    Strings changes;
    for (const auto &[knob, value] : kernel.toConfig(explanation.point))
      if (int32_t other = (*nearest)[kernel.knobIndex(knob)]; other != value)
        changes.push_back(cat(knob, " ", value, " -> ", other));
    printLines({cat("Nearest legal config (", join(changes), "):"),
                "  " + formatConfig(kernel, *nearest)});
  }

  RunOptions options;
  Strings configs, compilers;
  std::deque<Side> sides;
  std::vector<std::unique_ptr<Database>> databases;
  /// Only two sides are compiled.
  std::optional<Evaluator> evaluator;
  /// Of lookup's answer.
  std::optional<std::string> source;
};

} // namespace

Action defineExplain(CLI::App &app) {
  return defineCommand<ExplainCommand>(app);
}

} // namespace xetune
