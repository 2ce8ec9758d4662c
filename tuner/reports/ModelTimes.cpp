#include "tuner/reports/ModelTimes.h"

#include "space/Explain.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Traffic.h"

#include <cmath>

namespace xetune {

/// For each config, its trials at the sizes that the search has timed.
using Trials = std::map<Point, std::vector<Trial>>;

static Trials
trialsBehind(const Kernel &kernel, const Answer &answer,
             const std::vector<std::unique_ptr<Database>> &databases) {
  Trials all;
  if (answer.source != Answer::Measured && answer.source != Answer::Estimated)
    return all;
  Series series = answer.trial.value().series;
  std::set<Problem> problems = {kernel.problem};
  for (auto [size, time] : answer.timesUs)
    problems.insert(pinnedAt(kernel.problem, size));
  for (const Problem &problem : problems) {
    series.problem = problem;
    for (const auto &database : databases)
      database->forEachNewest(series, [&](const Trial &trial) {
        if (std::optional<Point> point = kernel.legalPoint(trial.config))
          all[*point].push_back(trial);
      });
  }
  return all;
}

/// A config that was timed at another size has the model's estimate, corrected
/// by the model's error at the nearest such size.
static ProblemTimes::Time timeOf(const Kernel &kernel, const Point &point,
                                 std::vector<Trial> trials) {
  std::erase_if(trials, [](const Trial &trial) { return !trial.timeUs; });
  if (trials.empty())
    return {.us = kernel.estimate(point).timeUs, .isMeasured = false};
  auto distance = [&](const Trial &trial) {
    double sum = 0;
    for (const auto &[name, size] : runTimeSizes(trial.series.problem))
      sum += std::abs(std::log(double(size) /
                               double(runTimeSizes(kernel.problem).at(name))));
    return sum;
  };
  const Trial &nearest = *std::ranges::min_element(trials, {}, distance);
  if (nearest.series.problem == kernel.problem)
    return {.us = *nearest.timeUs,
            .isMeasured = !nearest.series.device.isEstimate()};
  std::optional<BinaryInfo> binary = atAnySize(nearest.binary);
  double estimated = bindKernel(nearest.series.problem, kernel.target)
                         ->estimate(point, binary)
                         .timeUs;
  return {.us = kernel.estimate(point, binary).timeUs * *nearest.timeUs /
                estimated,
          .isMeasured = false};
}

ProblemTimes timesOf(const Kernel &kernel, const Answer &answer,
                     const DispatchTable &defaults,
                     const std::vector<std::unique_ptr<Database>> &databases) {
  const Problem &problem = kernel.problem;
  Point usual =
      defaults.empty()
          ? defaultConfig(kernel)
          : kernel.toPoint(entryFor(defaults, runTimeSizes(problem).at(
                                                  dispatchSize(problem)))
                               .config);
  Trials trials = trialsBehind(kernel, answer, databases);
  ProblemTimes times{
      .rooflineUs =
          std::max(kernel.arithmeticBoundUs(answer.point),
                   bytesMoved(kernel) / (kernel.target.memoryGbPerS * 1e3)),
      .trials = trials.size()};
  times.tuned =
      answer.timeUs
          ? ProblemTimes::Time{.us = *answer.timeUs,
                               .isMeasured = answer.source == Answer::Measured}
          : timeOf(kernel, answer.point, trials[answer.point]);
  times.untuned = usual == answer.point ? times.tuned
                                        : timeOf(kernel, usual, trials[usual]);
  return times;
}

} // namespace xetune
