#include "tuner/reports/ModelTimes.h"

#include "space/Explain.h"
#include "space/Family.h"
#include "space/Likeliest.h"
#include "space/Ranges.h"
#include "space/Traffic.h"
#include "tuner/reports/Diagnosis.h"

namespace xetune {

/// A gain below this share of a kernel's time is within the cost model's error.
constexpr double kLeastGain = 0.1;

/// What the cost model chooses with nothing compiled. The search of a range
/// begins with that choice, so it is found again among the configs that were
/// tried, each of which has machine code and a time, as the winners do.
static DispatchTable untunedTable(const Job &job, const Kernel &kernel,
                                  const Answer &answer,
                                  const Evidence &evidence) {
  if (answer.source == Answer::Default)
    return answer.dispatch;
  if (!kernel.problem.isRange())
    return tableOf(kernel.problem, kernel.toConfig(defaultConfig(kernel)));
  size_t count = configsOf(answer.dispatch).size();
  std::vector<Point> points;
  for (const auto &[point, trials] : evidence.trials)
    if (!evidence.failureOf(point))
      points.push_back(point);
  if (points.empty())
    return defaultTable(kernel, count);
  RangeModel model(kernel.problem, kernel.target, job.sizeWeights);
  return model.table(points, model.cover(model.estimateOnce(points), count));
}

static std::optional<ProblemTimes::Time>
storedTime(const Kernel &kernel, const Point &point, const Evidence &evidence) {
  const Trial *trial = evidence.nearest(kernel, point);
  if (!trial)
    return std::nullopt;
  return {{.us = timeAfter(*trial, kernel, point),
           .isMeasured = trial->series.problem == kernel.problem &&
                         !trial->series.device.isEstimate()}};
}

static void findRemedy(ProblemTimes &times, const Job &job,
                       const Kernel &kernel, const Point &served,
                       const Evidence &evidence, bool isOnGpu) {
  double now = times.tuned.us;
  if (now - times.rooflineUs - times.launchUs < kLeastGain * now)
    return;
  BuiltSpace built = buildLikeliest(kernel, job.space);
  if (built.emptiedBy)
    return;
  auto consider = [&](ProblemTimes::Remedy remedy, double then) {
    if (now - then > std::max(times.gainUs, kLeastGain * now)) {
      times.remedy = remedy;
      times.gainUs = now - then;
    }
  };
  double asWritten = kernel.estimate(served).timeUs;
  if (Point best = defaultConfig(kernel, built); !evidence.failureOf(best)) {
    std::optional<ProblemTimes::Time> tried =
        storedTime(kernel, best, evidence);
    if (job.problem.isRange() || !tried)
      consider(job.problem.isRange() ? ProblemTimes::MoreKernels
                                     : ProblemTimes::MoreBudget,
               tried ? tried->us
                     : now * kernel.estimate(best).timeUs / asWritten);
  }
  // The estimate that judges a candidate has also put the candidates in order,
  // so a longer search on the model can only get away from a spill.
  if ((isOnGpu || times.bottleneck == "spill") &&
      times.trials < built.space.size())
    consider(ProblemTimes::MoreBudget, asWritten);
}

std::vector<ProblemTimes> timesOf(const Job &job, const Kernel &kernel,
                                  const Answer &answer,
                                  const std::vector<Problem> &sized,
                                  Databases databases) {
  Evidence evidence(kernel, answer, databases);
  DispatchTable defaults = untunedTable(job, kernel, answer, evidence);
  bool isOnGpu = answer.source == Answer::Measured;
  std::vector<ProblemTimes> all;
  for (const Problem &problem : sized) {
    std::unique_ptr<Kernel> at = bindKernel(problem, kernel.target);
    int64_t size = dispatchRange(problem).high;
    Point served = at->toPoint(entryFor(answer.dispatch, size).config);
    Point usual = at->toPoint(entryFor(defaults, size).config);
    const Trial *trial = evidence.nearest(*at, served);
    std::optional<ProblemTimes::Time> stored =
        storedTime(*at, served, evidence);
    Diagnosis why =
        diagnose(*at, served, trial ? atAnySize(trial->binary) : std::nullopt,
                 stored && isOnGpu ? std::optional(stored->us) : std::nullopt);
    ProblemTimes::Time tuned =
        stored.value_or(ProblemTimes::Time{.us = why.estimate.timeUs});
    // Without a trial, the model is taken to be as far off as on the winner.
    ProblemTimes::Time untried{.us = at->estimate(usual).timeUs *
                                     (tuned.us / why.estimate.timeUs)};
    ProblemTimes &times = all.emplace_back(ProblemTimes{
        .tuned = tuned,
        .untuned = storedTime(*at, usual, evidence).value_or(untried),
        .rooflineUs =
            std::max(at->arithmeticBoundUs(served),
                     bytesMoved(*at) / (at->target.memoryGbPerS * 1e3)),
        .launchUs = std::min(why.estimate.launchUs, tuned.us),
        .bottleneck = why.bottleneck,
        .trials = evidence.trials.size()});
    if (hasOwnResults(answer))
      findRemedy(times, job, *at, served, evidence, isOnGpu);
  }
  return all;
}

} // namespace xetune
