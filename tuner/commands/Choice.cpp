#include "tuner/commands/Choice.h"

#include "space/Explain.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/commands/Output.h"

namespace xetune {

RunLookup::RunLookup(const RunOptions &options, const Run &run,
                     const Target &target)
    : lookup(options.databases(run)),
      query{.cache = run.cache, .kernels = run.kernels} {
  for (const Job &job : run.jobs)
    if (!job.sizeWeights.empty())
      sizeWeights[unpinned(job.problem)] = job.sizeWeights;
  // Results for a GPU are looked up where there is none, too, and outrank the
  // model's wherever they exist.
  if (run.device == "auto" || run.device == "gpu")
    return;
  if (DeviceInfo device = chooseDevice(run.device); !device.estimates())
    query.device = device.idFor(target);
}

Answer RunLookup::find(const Kernel &kernel) {
  Query own = query;
  if (auto weights = sizeWeights.find(unpinned(kernel.problem));
      weights != sizeWeights.end())
    own.sizeWeights = weights->second;
  Answer answer = lookup.find(kernel, own);
  if (answer.skippedIllegal)
    note(cat(describe(kernel.problem),
             ": the stored winner is illegal by today's rules; tune it again"));
  return answer;
}

int forEachOfTable(
    const Kernel &range, const DispatchTable &table,
    const std::function<int(const Kernel &, const Point &)> &work) {
  int exitCode = Success;
  for (const Config &config : configsOf(table)) {
    int64_t size =
        std::ranges::find(table, config, &DispatchEntry::config)->from;
    auto pinned = range.problem.isRange()
                      ? bindKernel(pinnedAt(range.problem, size), range.target)
                      : nullptr;
    exitCode = std::max(exitCode,
                        work(pinned ? *pinned : range, range.toPoint(config)));
  }
  return exitCode;
}

int forEachConfig(
    const RunOptions &options, const Run &run,
    const std::optional<std::string> &config,
    const std::function<int(const Kernel &, const Point &)> &work) {
  Target target = targetToCompileFor(run);
  std::optional<RunLookup> lookup;
  Config typed;
  if (config)
    typed = parseConfig(*config);
  else
    lookup.emplace(options, run, target);

  int exitCode = Success;
  for (const Job &job : run.jobs) {
    auto kernel = bindKernel(job.problem, target);
    if (lookup) {
      exitCode = std::max(
          exitCode,
          forEachOfTable(*kernel, lookup->find(*kernel).dispatch, work));
      continue;
    }
    Explanation chosen = explain(*kernel, typed);
    for (const Violation &reason : chosen.reasons)
      note(cat("illegal config [", reason.rule, "]: ", reason.message));
    if (!chosen.reasons.empty())
      note("'xetune explain' gives the nearest legal config");
    exitCode =
        std::max(exitCode, chosen.reasons.empty() ? work(*kernel, chosen.point)
                                                  : NegativeAnswer);
  }
  return exitCode;
}

void printDeviceNote(const Evaluator &evaluator, const Run &run,
                     const Target &target) {
  DeviceId device = evaluator.device.idFor(target);
  bool fellBack = run.device == "auto" && !evaluator.device.isUsableGpu();
  Strings refusals = fellBack ? whyNoGpu(run.device) : Strings();
  std::ranges::for_each(refusals, note);
  if (target.isGuessed)
    note(cat("the figures of the target ", target.name,
             " are partly guessed, so its estimates are rough"));
  if (device.isTarget())
    note(cat("measuring on ", device.name, " (", target.name, ")"));
  else if (device.isEstimate())
    note(cat("estimating for ", target.name,
             "; no time below is a measurement"));
  else
    note(cat(fellBack ? cat("no ", refusals.empty() ? "" : "usable ",
                            "Intel GPU found, so measuring on ")
                      : "measuring on ",
             device.name, "; these times do not count for the ", target.name));
  if (!evaluator.ocloc)
    note("no recent ocloc, so machine code, spills and instruction counts are "
         "skipped");
}

} // namespace xetune
