#include "tuner/loop/Search.h"

#include "space/Family.h"
#include "space/Ranges.h"

namespace xetune {

size_t candidateBudget(const Run &run) {
  constexpr size_t kUsual = 60;
  bool otherLimit = run.budget.seconds || run.budget.totalSeconds ||
                    run.strategy == "exhaustive";
  return run.budget.candidates.value_or(otherLimit ? SIZE_MAX : kUsual);
}

Search::Search(DeviceContext &context, const Job &job)
    : context(context), job(job), range(dispatchRange(job.problem)),
      tally{.budget = candidateBudget(context.run)},
      kernels(
          std::min(tally.budget, context.run.kernels.value_or(kUsualKernels))),
      model(job.problem, context.target, job.sizeWeights) {
  tally.budget = std::min(tally.budget, at(range.high).spaceSize());
  if (range.low < range.high)
    planSizes();
  // It takes some trials to learn how far machine code departs from the model.
  // The other strategies do not follow the model, and neither does a user's
  // kernel.
  constexpr size_t kOpening = 12;
  const std::string &strategy = context.run.strategy;
  if (context.evaluator.device.estimates() && tally.budget > kOpening &&
      (strategy == "auto" || strategy == "model") &&
      !findFamily(job.problem.kernel).hasUsersRules)
    tally.opening = std::max(kOpening, kernels);
}

void Search::planSizes() {
  tally.budget = candidateBudget(context.run);
  plan = model.plan(kernels, job.space);
  at(range.low);
  for (size_t which : std::set(plan.serving.begin(), plan.serving.end()))
    at(model.sizeToTime(plan.points[which], plan.serving, which));
  constexpr size_t kMostWeighted = 4;
  std::vector<SizeWeight> heaviest = job.sizeWeights;
  std::ranges::stable_sort(heaviest, std::greater(), &SizeWeight::weight);
  for (size_t i = 0; i < std::min(kMostWeighted, heaviest.size()); ++i)
    at(heaviest[i].to);
  // An earlier search may have added sizes in its final round.
  for (const Dispatch &earlier : context.database.dispatches(series()))
    for (auto [size, time] : earlier.timesUs)
      at(size);
}

SizeSearch &Search::at(int64_t size) {
  return timed.try_emplace(size, context, job, model.at(size), tally)
      .first->second;
}

Series Search::series() const {
  Series whole = timed.begin()->second.series;
  whole.problem = job.problem;
  return whole;
}

size_t Search::cellOf(int64_t size) const {
  return std::ranges::lower_bound(model.cells, size, {}, &SizeWeight::to) -
         model.cells.begin();
}

const Point &Search::plannedAt(int64_t size) const {
  return plan.points[plan.serving[cellOf(size)]];
}

int64_t Search::bestSizeFor(const Point &point) {
  std::pair<double, int64_t> best{INFINITY, 0};
  for (const auto &[size, own] : timed) {
    const Kernel &kernel = model.at(size);
    const Point &planned = plannedAt(size);
    best = std::min(
        best, {kernel.estimate(point).timeUs / kernel.estimate(planned).timeUs,
               size});
  }
  return best.second;
}

bool Search::hasTime(Clock::time_point deadline) const {
  return Clock::now() <= deadline || tally.tried.empty();
}

/// The plan's kernels and their runners-up get up to half of the budget.
void Search::followPlan(size_t limit, Clock::time_point deadline) {
  const auto &[budget, opening, tried, fresh] = tally;
  std::span planned =
      std::span(plan.points)
          .first(
              std::min(plan.points.size(),
                       std::max(kernels, std::min(budget / 2, 4 * kernels))));
  std::map<int64_t, std::vector<Point>> batches;
  size_t promised = tried.size();
  for (const Point &point : planned.first(std::min(planned.size(), opening)))
    if (!tried.contains(point) && promised++ < limit)
      batches[bestSizeFor(point)].push_back(point);
  for (const auto &[size, points] : batches)
    if (hasTime(deadline))
      at(size).tryEach(points);
  if (opening == SIZE_MAX || planned.empty())
    return;

  // At each size, the plan's kernel is the one to beat.
  for (auto &[size, own] : timed)
    if (tried.contains(plannedAt(size)) && hasTime(deadline))
      own.tryEach({plannedAt(size)});
  for (const Point &point : planned)
    if (!tried.contains(point) && tried.size() < limit && hasTime(deadline))
      if (SizeSearch &own = at(bestSizeFor(point));
          own.prospects().couldWin(point))
        own.tryEach({point});
}

/// After the plan, the strategy goes on at each size in turn, with the other
/// sizes' trials as related searches.
void Search::explore(size_t count, Clock::time_point deadline) {
  const auto &[budget, opening, tried, fresh] = tally;
  size_t limit =
      tried.size() + std::min(count, budget - std::min(budget, tried.size()));
  followPlan(limit, deadline);
  while (tried.size() < limit && hasTime(deadline) && !ranOut) {
    ranOut = true;
    for (size_t left = timed.size(); auto &[size, own] : timed) {
      size_t room = limit - std::min(limit, tried.size());
      if (room > 0 && hasTime(deadline))
        own.explore((room - 1) / left + 1, deadline,
                    plan.points.empty() ? nullptr : &plannedAt(size));
      ranOut &= own.hasRunOut();
      --left;
    }
  }
}

void Search::runFinalRound(Clock::time_point deadline) {
  // The winner at one size needs no table, and follows from its trials even
  // without finals.
  if (range.low < range.high)
    chooseTable();
  else if (Clock::now() < deadline)
    at(range.high).runFinals();
}

Outcome Search::outcome() const {
  const SizeSearch &largest = timed.at(range.high);
  Outcome result = largest.outcome();
  std::set<Point> failed;
  for (const auto &[size, own] : timed)
    for (const SizeSearch::Entry &entry : own.results())
      if (!entry.timeUs)
        failed.insert(entry.point);
      else if (!result.leaderUs)
        result.leaderUs = entry.timeUs;
  result.evaluated = tally.fresh.size();
  result.reused = std::min(tally.tried.size() - result.evaluated, tally.budget);
  result.failed = failed.size();
  result.exhausted = ranOut || tally.tried.size() >= tally.budget;
  if (range.low == range.high)
    return result;
  result.winner.reset();
  result.interval.reset();
  result.dispatch = dispatch;
  if (dispatch) {
    Point point = largest.kernel.toPoint(dispatch->table.back().config);
    result.winner = {.trial = largest.trialOf(largest.entryAt(point)),
                     .timeUs = dispatch->timesUs.at(range.high)};
    result.winner->trial.verification = dispatch->verification;
  }
  return result;
}

} // namespace xetune
