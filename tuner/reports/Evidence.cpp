#include "tuner/reports/Evidence.h"

#include "space/Family.h"
#include "space/Ranges.h"

#include <cmath>

namespace xetune {

std::vector<std::unique_ptr<Database>> openAllToRead(const Strings &paths) {
  std::vector<std::unique_ptr<Database>> all;
  for (const std::string &path : paths)
    if (std::unique_ptr<Database> database = Database::openToRead(path))
      all.push_back(std::move(database));
  return all;
}

bool hasOwnResults(const Answer &answer) {
  return answer.source == Answer::Measured ||
         answer.source == Answer::Estimated;
}

Evidence::Evidence(const Kernel &kernel, const Answer &answer,
                   Databases databases) {
  if (!hasOwnResults(answer))
    return;
  Series series = answer.trial.value().series;
  std::set<Problem> problems = {kernel.problem};
  for (auto [size, time] : answer.timesUs)
    problems.insert(pinnedAt(kernel.problem, size));
  for (const Problem &problem : problems) {
    series.problem = problem;
    for (const auto &database : databases)
      database->forEachNewest(series, [&](const Trial &trial) {
        if (std::optional<Point> point = kernel.legalPoint(trial.config))
          trials[*point].push_back(trial);
      });
  }

  // Finals time a winner again, and a table may be imported without its trials.
  auto setTime = [&](const Problem &problem, const Point &point, double time) {
    series.problem = problem;
    std::vector<Trial> &own = trials[point];
    auto found = std::ranges::find(own, series, &Trial::series);
    Trial &trial =
        found == own.end() ? own.emplace_back(Trial{.series = series}) : *found;
    trial.timeUs = time;
  };
  if (kernel.problem.isRange())
    for (auto [size, time] : answer.timesUs)
      setTime(pinnedAt(kernel.problem, size),
              kernel.toPoint(entryFor(answer.dispatch, size).config), time);
  else if (answer.timeUs)
    setTime(kernel.problem, answer.point, *answer.timeUs);
}

const Trial *Evidence::failureOf(const Point &point) const {
  if (auto found = trials.find(point); found != trials.end())
    for (const Trial &trial : found->second)
      if (!trial.timeUs)
        return &trial;
  return nullptr;
}

const Trial *Evidence::nearest(const Kernel &kernel, const Point &point) const {
  auto found = trials.find(point);
  if (found == trials.end())
    return nullptr;
  Config wanted = runTimeSizes(kernel.problem);
  const Trial *best = nullptr;
  double least = INFINITY;
  for (const Trial &trial : found->second) {
    double distance = 0;
    for (const auto &[name, size] : runTimeSizes(trial.series.problem))
      distance += std::abs(std::log(double(size) / double(wanted.at(name))));
    if (trial.timeUs && distance < least) {
      least = distance;
      best = &trial;
    }
  }
  return best;
}

double timeAfter(const Trial &trial, const Kernel &kernel, const Point &point) {
  if (trial.series.problem == kernel.problem)
    return *trial.timeUs;
  double there = bindKernel(trial.series.problem, kernel.target)
                     ->estimate(point, atAnySize(trial.binary))
                     .timeUs;
  return kernel.estimate(point, atAnySize(trial.binary)).timeUs *
         *trial.timeUs / there;
}

} // namespace xetune
