// The search of a range. It times a few sizes, predicts the others from those
// and the cost model, and chooses the kernels that serve all of them best.
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/loop/ProblemSearch.h"

#include <cmath>
#include <set>

namespace xetune {

namespace {

class RangeSearch : public Search {
public:
  RangeSearch(DeviceContext &context, const Job &job);

  void explore(size_t count, Clock::time_point deadline) override;
  void runFinalRound() override;
  Outcome outcome() const override;
  size_t evaluated() const override { return fresh.size(); }

private:
  struct Timed {
    Job job;
    std::optional<ProblemSearch> search;
  };
  /// The configs that have passed wherever they were tried.
  struct Predictions {
    std::vector<Point> points;
    std::vector<Curve> curves;
  };

  ProblemSearch &at(int64_t size);
  std::set<Point> tried() const;
  size_t cellOf(int64_t size) const;
  /// The timed size at which a config is estimated closest to the plan's own.
  int64_t bestSizeFor(const Point &point);
  Predictions predict();
  bool timeChosen(const std::vector<Point> &points,
                  const std::vector<size_t> &serving);
  bool verifyChosen(const std::vector<Point> &points,
                    const std::vector<size_t> &serving);
  const ProblemSearch::Entry &entryAt(int64_t size, const Config &config) const;
  void store(const DispatchTable &table);

  DeviceContext &context;
  /// It reports the trials at each size as the range's own.
  DeviceContext inner;
  const Job &job;
  const Range &range;
  size_t budget, kernels;
  RangeModel model;
  const Kernel &top;
  RangeModel::Plan plan;
  std::map<int64_t, Timed> timed;
  /// The configs that this search has tried at some size.
  std::set<Config> fresh;
  bool ranOut = false;
  std::optional<Dispatch> dispatch;
};

} // namespace

RangeSearch::RangeSearch(DeviceContext &context, const Job &job)
    : context(context), inner(context), job(job),
      range(job.problem.ranges.at(dispatchSize(job.problem))),
      budget(candidateBudget(context.run)),
      kernels(std::min(budget, context.run.kernels.value_or(kUsualKernels))),
      model(job.problem, context.target, job.sizeWeights),
      top(model.at(range.high)), plan(model.plan(kernels, job.space)) {
  inner.onTrial = [this](const TrialEvent &event) {
    fresh.insert(event.trial.config);
    this->context.onTrial({.job = this->job,
                           .trial = event.trial,
                           .trials = tried().size(),
                           .budget = budget,
                           .bestUs = event.bestUs,
                           .isBest = event.isBest});
  };
  at(range.low);
  at(range.high);
  for (size_t which : std::set(plan.serving.begin(), plan.serving.end()))
    at(model.tellingSize(plan.points[which], plan.serving, which));
  constexpr size_t kMostWeighted = 4;
  std::vector<SizeWeight> heaviest = job.sizeWeights;
  std::ranges::stable_sort(heaviest, std::greater(), &SizeWeight::weight);
  for (size_t i = 0; i < std::min(kMostWeighted, heaviest.size()); ++i)
    at(heaviest[i].to);
  // An earlier search may have added sizes in its final round.
  Series series = context.evaluator.series(top, context.run.cache);
  series.problem = job.problem;
  for (const Dispatch &earlier : context.database.dispatches(series))
    for (auto [size, time] : earlier.timesUs)
      at(size);
}

ProblemSearch &RangeSearch::at(int64_t size) {
  auto [found, isNew] = timed.try_emplace(size);
  Timed &own = found->second;
  if (isNew) {
    own.job = {.problem = pinnedAt(job.problem, size), .space = job.space};
    own.search.emplace(inner, own.job).leadersMayWin = false;
  }
  return *own.search;
}

std::set<Point> RangeSearch::tried() const {
  std::set<Point> points;
  for (const auto &[size, own] : timed)
    for (const ProblemSearch::Entry &entry : own.search->results())
      points.insert(entry.point);
  return points;
}

size_t RangeSearch::cellOf(int64_t size) const {
  return std::ranges::lower_bound(model.cells, size, {}, &SizeWeight::to) -
         model.cells.begin();
}

int64_t RangeSearch::bestSizeFor(const Point &point) {
  std::pair<double, int64_t> best{INFINITY, 0};
  for (const auto &[size, own] : timed) {
    const Kernel &kernel = model.at(size);
    const Point &planned = plan.points[plan.serving[cellOf(size)]];
    best = std::min(
        best, {kernel.estimate(point).timeUs / kernel.estimate(planned).timeUs,
               size});
  }
  return best.second;
}

/// The plan's kernels and their runners-up get up to half of the budget. The
/// strategy spends the rest at each size in turn, with the other sizes' trials
/// as related searches.
void RangeSearch::explore(size_t count, Clock::time_point deadline) {
  if (plan.points.empty())
    return;
  size_t before = tried().size();
  size_t limit = before + std::min(count, budget - std::min(budget, before));
  auto hasTime = [&] { return Clock::now() <= deadline || tried().empty(); };
  size_t planned = std::min(
      plan.points.size(), std::max(kernels, std::min(budget / 2, 4 * kernels)));
  std::map<int64_t, std::vector<Point>> batches;
  std::set<Point> known = tried();
  for (const Point &point : std::span(plan.points).first(planned))
    if (known.size() < limit && known.insert(point).second)
      batches[bestSizeFor(point)].push_back(point);
  for (const auto &[size, points] : batches)
    if (hasTime())
      at(size).tryEach(points);

  while (tried().size() < limit && hasTime() && !ranOut) {
    ranOut = true;
    for (size_t left = timed.size(); auto &[size, own] : timed) {
      size_t room = limit - std::min(limit, tried().size());
      size_t had = own.search->results().size();
      if (room > 0 && hasTime())
        own.search->explore((room - 1) / left + 1, deadline);
      ranOut &= room > 0 && hasTime() && own.search->results().size() == had;
      --left;
    }
  }
}

/// Linear in the logarithm of the size, and constant beyond the ends.
static double interpolate(const std::map<int64_t, double> &values,
                          int64_t size) {
  auto above = values.lower_bound(size);
  if (above == values.begin())
    return above->second;
  auto below = std::prev(above);
  if (above == values.end())
    return below->second;
  return std::lerp(below->second, above->second,
                   std::log(double(size) / double(below->first)) /
                       std::log(double(above->first) / double(below->first)));
}

/// A config's time is its estimate, corrected by the model's error for all
/// configs near that size, and by what is left of its own.
RangeSearch::Predictions RangeSearch::predict() {
  struct Seen {
    std::map<int64_t, double> errors;
    std::optional<BinaryInfo> binary;
    bool hasFailed = false;
  };
  std::map<Point, Seen> all;
  std::map<int64_t, double> common;
  for (const auto &[size, own] : timed) {
    std::vector<double> errors;
    for (const ProblemSearch::Entry &entry : own.search->results()) {
      Seen &seen = all[entry.point];
      seen.hasFailed |= !entry.timeUs;
      if (!entry.timeUs)
        continue;
      seen.binary = entry.binary;
      seen.errors[size] =
          errors.emplace_back(std::log(*entry.timeUs / entry.estimatedUs));
    }
    if (!errors.empty())
      common[size] = median(errors);
  }
  Predictions result;
  for (auto &[point, seen] : all) {
    if (seen.hasFailed)
      continue;
    for (auto &[size, error] : seen.errors)
      error -= common.at(size);
    result.points.push_back(point);
    Curve &curve =
        result.curves.emplace_back(model.estimate(point, seen.binary));
    for (size_t cell = 0; cell < curve.size(); ++cell)
      curve[cell] *= std::exp(interpolate(common, model.cells[cell].to) +
                              interpolate(seen.errors, model.cells[cell].to));
  }
  return result;
}

/// Times each kernel at the sizes that it serves. False if any trial is new.
bool RangeSearch::timeChosen(const std::vector<Point> &points,
                             const std::vector<size_t> &serving) {
  std::set<size_t> untimed(serving.begin(), serving.end());
  for (const auto &[size, own] : timed)
    untimed.erase(serving[cellOf(size)]);
  for (size_t which : untimed)
    at(model.tellingSize(points[which], serving, which));
  bool wasComplete = untimed.empty();
  for (auto &[size, own] : timed) {
    size_t had = own.search->results().size();
    own.search->tryEach({points[serving[cellOf(size)]]});
    wasComplete &= own.search->results().size() == had;
  }
  return wasComplete;
}

/// A device verifies all that it times. Of estimates, the ends of the range are
/// verified, and each kernel at one size at least.
bool RangeSearch::verifyChosen(const std::vector<Point> &points,
                               const std::vector<size_t> &serving) {
  std::set<size_t> verified;
  return std::ranges::all_of(timed, [&](auto &each) {
    auto &[size, own] = each;
    size_t which = serving[cellOf(size)];
    const Point &point = points[which];
    if (size == range.low || size == range.high ||
        verified.insert(which).second)
      return own.search->verify(point);
    return entryAt(size, top.toConfig(point)).timeUs.has_value();
  });
}

void RangeSearch::runFinalRound() {
  // Each round's times may change the choice. The last ones take it as it is,
  // and choose again only after a failure.
  constexpr int kPatientRounds = 6;
  for (int round = 0;; ++round) {
    auto [points, curves] = predict();
    if (points.empty())
      return;
    std::vector<size_t> serving = model.cover(curves, kernels);
    bool isSettled = timeChosen(points, serving) || round >= kPatientRounds;
    if (!isSettled || !verifyChosen(points, serving))
      continue;
    for (size_t which : std::set(serving.begin(), serving.end()))
      context.evaluator.pack(top, points[which]);
    return store(model.table(points, serving));
  }
}

const ProblemSearch::Entry &RangeSearch::entryAt(int64_t size,
                                                 const Config &config) const {
  return *std::ranges::find(timed.at(size).search->results(),
                            top.toPoint(config), &ProblemSearch::Entry::point);
}

/// The geometric mean of one table's times over another's, where both have one.
static double slowdown(const Dispatch &table, const Dispatch &other) {
  std::vector<double> logs;
  for (auto [size, time] : table.timesUs)
    if (other.timesUs.contains(size))
      logs.push_back(std::log(time / other.timesUs.at(size)));
  return std::exp(std::reduce(logs.begin(), logs.end()) / double(logs.size()));
}

void RangeSearch::store(const DispatchTable &table) {
  dispatch = {.series = context.evaluator.series(top, context.run.cache),
              .table = table,
              .tools = context.evaluator.tools(context.target.compiler)};
  dispatch->series.problem = job.problem;
  Shape verified;
  std::string verifier;
  std::set<Point> withCode;
  for (auto &[size, own] : timed) {
    const ProblemSearch::Entry &entry =
        entryAt(size, entryFor(table, size).config);
    dispatch->timesUs[size] = *entry.timeUs;
    if (!entry.verified)
      continue;
    verified.push_back(size);
    Trial trial = own.search->trialOf(entry);
    verifier = trial.verification.substr(0, trial.verification.find(", "));
    if (withCode.insert(entry.point).second)
      own.search->keepCode(trial);
  }
  dispatch->verification =
      cat(verifier, ", at ", dispatchSize(job.problem), " = ", join(verified));
  std::vector<Dispatch> earlier = context.database.dispatches(dispatch->series);
  if (!earlier.empty()) {
    const Dispatch &last = earlier.back();
    dispatch->recorded = last.recorded;
    // A narrowed search does not see the configs of the standing table.
    if (*dispatch == last ||
        (!job.space.empty() && last.tools == dispatch->tools &&
         slowdown(*dispatch, last) > 1))
      return;
  }
  dispatch->recorded = timestamp();
  context.database.add(*dispatch);
}

Outcome RangeSearch::outcome() const {
  const ProblemSearch &largest = *timed.at(range.high).search;
  std::set<Point> failed;
  std::optional<double> leader;
  for (const auto &[size, own] : timed)
    for (const ProblemSearch::Entry &entry : own.search->results())
      if (!entry.timeUs)
        failed.insert(entry.point);
      else
        leader = entry.timeUs;
  size_t all = tried().size();
  Outcome atTop = largest.outcome();
  Outcome result{.evaluated = evaluated(),
                 .reused = all - evaluated(),
                 .failed = failed.size(),
                 .exhausted = ranOut || all >= budget,
                 .emptiedBy = atTop.emptiedBy,
                 .defaultUs = atTop.defaultUs,
                 .dispatch = dispatch,
                 .leaderUs = atTop.leaderUs ? atTop.leaderUs : leader};
  if (!dispatch)
    return result;
  result.winner = {.trial = largest.trialOf(
                       entryAt(range.high, dispatch->table.back().config)),
                   .timeUs = dispatch->timesUs.at(range.high)};
  result.winner->trial.verification = dispatch->verification;
  return result;
}

std::unique_ptr<Search> makeSearch(DeviceContext &context, const Job &job) {
  if (job.problem.isRange())
    return std::make_unique<RangeSearch>(context, job);
  return std::make_unique<ProblemSearch>(context, job);
}

} // namespace xetune
