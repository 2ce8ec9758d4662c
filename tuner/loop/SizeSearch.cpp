#include "tuner/loop/SizeSearch.h"

#include "space/Explain.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "tuner/search/Race.h"
#include "tuner/worker/Reuse.h"

#include <ranges>

namespace xetune {

SizeSearch::SizeSearch(DeviceContext &context, const Job &job,
                       const Kernel &kernel, Tally &tally)
    : kernel(kernel),
      series(context.evaluator.series(kernel, context.run.cache)),
      context(context), job(job), tally(tally),
      leadersMayWin(!job.problem.isRange()),
      built(buildSpace(kernel, {job.space})),
      budget(std::min(candidateBudget(context.run), built.space.size())) {
  if (built.emptiedBy)
    return;
  defaultPoint = defaultConfig(kernel, built);
  loadStored();
}

SizeSearch::Entry SizeSearch::entryFor(const Point &point,
                                       const Trial &trial) const {
  return {.point = point,
          .timeUs = trial.timeUs,
          .estimatedUs =
              trial.timeUs ? kernel.estimate(point, trial.binary).timeUs : 0,
          .binaryHash = trial.binaryHash,
          .recorded = trial.recorded,
          .verified = !trial.verification.empty(),
          .cutShort = wasCutShort(trial, context.evaluator.timeout),
          .binary = trial.binary};
}

void SizeSearch::add(Entry entry) {
  tally.tried.insert(entry.point);
  entries.push_back(std::move(entry));
}

const SizeSearch::Entry &SizeSearch::entryAt(const Point &point) const {
  return *std::ranges::find(entries, point, &Entry::point);
}

Trial SizeSearch::trialOf(const Entry &entry) const {
  for (Trial &trial : context.database.trialsAt(series, entry.recorded))
    if (kernel.legalPoint(trial.config) == entry.point)
      return std::move(trial);
  throw MachineError("another program has deleted trials from the database");
}

static bool isOldEstimate(const Kernel &kernel, const Point &point,
                          const Trial &trial) {
  return trial.series.device.isEstimate() && trial.timeUs &&
         !isSameEstimate(*trial.timeUs,
                         kernel.estimate(point, trial.binary).timeUs);
}

bool SizeSearch::isCurrent(const Point &point, const Trial &trial) const {
  return trial.tools == context.evaluator.tools(context.target.compiler) &&
         !isOldEstimate(kernel, point, trial);
}

void SizeSearch::loadStored() {
  context.database.forEachNewest(series, [&](const Trial &trial) {
    std::optional<Point> point = kernel.legalPoint(trial.config);
    // Another tuner's results, and another model's, only guide the search.
    if (!point || !inNarrowing(job.space, kernel, *point) ||
        !trial.tools.contains("lowering") ||
        isOldEstimate(kernel, *point, trial))
      return;
    Entry entry = entryFor(*point, trial);
    bool retried = entry.cutShort || (trial.status != Status::Ok &&
                                      trial.recorded < context.retryBefore);
    // Another compiler may have changed without a new version.
    if (retried || !isCurrent(*point, trial) ||
        !context.target.compiler.can.isReproducible)
      outdated.push_back({.entry = std::move(entry), .mayRenew = !retried});
    else
      add(std::move(entry));
  });
  std::ranges::stable_sort(outdated, {}, [](const Outdated &each) {
    return each.entry.timeUs.value_or(INFINITY);
  });
}

/// What is worth trying before any strategy has its say: outdated trials, the
/// default, the stored winner, the best estimates, and imported configs.
std::vector<Point> SizeSearch::initialPoints() const {
  constexpr size_t kEstimates = 3;
  std::vector<Config> known;
  if (auto incumbent = context.database.winner(series))
    known.push_back(incumbent->trial.config);
  if (series.device.isTarget()) {
    Series estimated = series;
    estimated.device = modelDevice();
    for (const Standing &best :
         context.database.leaders(estimated, {}, kEstimates))
      known.push_back(best.trial.config);
  }
  std::ranges::copy(context.database.suggestions(kernel.problem, series.target),
                    std::back_inserter(known));

  std::vector<Point> points;
  for (const Outdated &each : outdated)
    points.push_back(each.entry.point);
  points.push_back(defaultPoint);
  for (const Config &config : known)
    if (auto point = kernel.legalPoint(config);
        point && inNarrowing(job.space, kernel, *point))
      points.push_back(*point);
  return points;
}

std::vector<RelatedSearch> SizeSearch::relatedSearches() const {
  constexpr size_t kSearches = 6, kTrialsOfEach = 200;
  // What is fast on a CPU says little about a GPU, and the reverse.
  auto penalty = [&](const Series &other) -> std::optional<double> {
    if (series.device.speaksForTarget() ? !other.device.speaksForTarget()
                                        : other.device != series.device)
      return std::nullopt;
    return double(other.target != series.target) +
           double(other.compiler != series.compiler) / 2 +
           double(other.device != series.device) / 2;
  };
  auto isLeftOut = [&](const Series &other) {
    Series here = series;
    here.problem = other.problem;
    return other == here && (other == series || context.concurrent.contains(
                                                    unpinned(other.problem)));
  };
  std::vector<RelatedSearch> related;
  for (auto &[other, distance] : context.database.neighbours(
           kernel.problem, kSearches, penalty, isLeftOut)) {
    RelatedSearch search{distance};
    std::unique_ptr<Kernel> otherKernel;
    try {
      otherKernel = bindKernel(other.problem, context.target);
    } catch (const InputError &) {
      continue; // It is in another compiler's syntax.
    }
    context.database.forEachNewest(other, [&](const Trial &trial) {
      if (auto point = otherKernel->legalPoint(trial.config);
          point && trial.timeUs)
        search.trials.push_back({*trial.timeUs, *point});
    });
    std::ranges::stable_sort(search.trials, {}, &Ranked::cost);
    search.trials.resize(std::min(search.trials.size(), kTrialsOfEach));
    if (!search.trials.empty())
      related.push_back(std::move(search));
  }
  return related;
}

std::optional<double> SizeSearch::bestTime() const {
  std::optional<double> best;
  for (const Entry &entry : entries)
    if (entry.timeUs && (!best || entry.timeUs < best))
      best = entry.timeUs;
  return best;
}

void SizeSearch::refuseHeavySpill(const Point &point,
                                  const Trial &trial) const {
  // The estimate of a spill is rough, so only a wide margin counts.
  constexpr int kHopeless = 8;
  if (!series.device.isTarget() || !kernel.canEstimate() || !trial.binary ||
      entries.empty())
    return;
  BinaryInfo unspilled = *trial.binary;
  unspilled.spillBytes = 0;
  double cost = kernel.estimate(point, trial.binary).timeUs;
  auto isFarAhead = [&](const Entry &entry) {
    return entry.timeUs && kHopeless * entry.estimatedUs < cost;
  };
  if (cost > 2 * kernel.estimate(point, unspilled).timeUs &&
      std::ranges::any_of(entries, isFarAhead))
    throw CandidateError(Status::PassedOver,
                         cat("not timed: it spills ", trial.binary->spillBytes,
                             " bytes, and is estimated at over ", kHopeless,
                             " times another config's time"));
}

void SizeSearch::measure(const Point &point, Trial &trial,
                         const std::optional<Trial> &elsewhere) {
  Evaluator &evaluator = context.evaluator;
  std::optional<double> leader = bestTime();
  if (evaluator.device.estimates()) {
    trial.timeUs = kernel.estimate(point, trial.binary).timeUs;
    // Only an estimate that takes the lead can ever win.
    if (leadersMayWin && (!leader || trial.timeUs < leader))
      noteVerified(trial, evaluator.verify(kernel, point));
    return;
  }
  for (const Entry &twin : entries) {
    if (twin.binaryHash == trial.binaryHash && !twin.cutShort) {
      trial = trialOf(twin);
      trial.config = kernel.toConfig(point);
      return;
    }
  }
  refuseHeavySpill(point, trial);
  if (elsewhere)
    trial = *elsewhere;
  else
    screenOn(evaluator, point, trial, leader);
}

void SizeSearch::screenOn(Evaluator &evaluator, const Point &point,
                          Trial &trial, std::optional<double> leader) const {
  noteVerified(trial, evaluator.verify(kernel, point));
  trial.samplesUs = screen(
      [&](size_t count) {
        return evaluator.time(kernel, point, series.cache, count);
      },
      leader);
  trial.timeUs = median(trial.samplesUs);
}

bool SizeSearch::renew(const Point &point, Trial &trial) {
  auto stored = std::ranges::find_if(outdated, [&](const Outdated &each) {
    return each.entry.point == point;
  });
  if (stored == outdated.end() || !stored->mayRenew)
    return false;
  Trial old = trialOf(stored->entry);
  std::optional<Trial> kept =
      context.evaluator.renew(kernel, point, old, trial);
  if (!kept)
    return false;
  if (kept->tools == old.tools && kept->verification == old.verification)
    trial = std::move(old);
  else
    addRenewed(context.database, old, trial = std::move(*kept));
  return true;
}

void SizeSearch::record(Trial &trial) {
  if (trial.status == Status::Timeout)
    trial.timeoutSeconds = context.evaluator.timeout;
  trial.recorded = timestamp();
  context.database.add(trial);
}

void SizeSearch::keepCode(Trial trial) {
  std::optional<Point> point = kernel.legalPoint(trial.config);
  Evaluator &evaluator = context.evaluator;
  if (!point || trial.tools != evaluator.tools(context.target.compiler) ||
      context.database.codeOf(trial))
    return;
  unlessItFails(
      [&] { trial.code = evaluator.codeOf(kernel, *point, trial.binaryHash); });
  context.database.add(trial);
}

Prospects SizeSearch::prospects() const {
  Prospects all(kernel);
  for (const Entry &entry : entries)
    all.add(entry.point, entry.timeUs, entry.binary);
  return all;
}

void SizeSearch::explore(size_t count, Clock::time_point deadline,
                         const Point *planned) {
  constexpr size_t kMostHopeless = 20;
  count = std::min(count, budget - std::min(budget, entries.size()));
  if (count == 0)
    return;
  // The pipeline changes the entries and the tally while it asks for proposals.
  std::optional<Prospects> reported;
  if (tally.opening < SIZE_MAX)
    reported.emplace(prospects());
  size_t proposed = 0;
  auto isHopeless = [&, earlier = tally.tried.size()](const Point &point) {
    return earlier + proposed >= tally.opening && !reported->couldWin(point);
  };
  const Point &favourite = planned ? *planned : defaultPoint;
  if (isHopeless(favourite)) {
    ranOut = true;
    return;
  }
  auto strategy = makeStrategy(
      context.run.strategy,
      {.space = built.space,
       .prior = kernel.hasRulesOnDemand() ? nullptr : modelCost(kernel),
       .related = relatedSearches(),
       .seed = context.run.seed});
  double best = INFINITY;
  size_t sinceBest = 0;
  auto report = [&](const Point &point, std::optional<double> time) {
    sinceBest = time && *time < best ? 0 : sinceBest + 1;
    best = std::min(best, time.value_or(best));
    // An imported config may lie outside the usual space.
    if (built.space.contains(point))
      strategy->report(point, time);
  };
  std::unordered_set<Point, PointHash> tried;
  std::ranges::stable_sort(entries, {}, &Entry::recorded);
  for (const Entry &entry : entries) {
    tried.insert(entry.point);
    report(entry.point, entry.timeUs);
  }
  std::vector<Point> initial = initialPoints();
  std::ranges::reverse(initial);

  auto next = [&]() -> std::optional<Point> {
    for (; !initial.empty(); initial.pop_back())
      if (tried.insert(initial.back()).second && !isHopeless(initial.back()))
        return initial.back();
    for (size_t hopeless = 0; hopeless < kMostHopeless; throwIfInterrupted()) {
      std::optional<Point> point = strategy->propose();
      if (!point)
        break;
      if (!tried.insert(*point).second)
        continue;
      if (isHopeless(*point)) {
        ++hopeless;
        strategy->report(*point, reported->hopeUs(*point));
      } else if (kernel.hasRulesOnDemand() &&
                 !kernel.violations(*point).empty()) {
        report(*point, std::nullopt);
      } else {
        return point;
      }
    }
    return std::nullopt;
  };
  bool mustTryOne = entries.empty();
  auto propose = [&]() -> std::optional<Point> {
    if (proposed == count ||
        (Clock::now() > deadline && !(mustTryOne && proposed == 0)))
      return std::nullopt;
    bool isImpatient =
        best < INFINITY &&
        sinceBest >= context.run.budget.patience.value_or(SIZE_MAX);
    std::optional<Point> point =
        isImpatient || isHopeless(favourite) ? std::nullopt : next();
    ranOut |= !point;
    ++proposed;
    return point;
  };

  bool needsResults =
      strategy->learns() || context.run.budget.patience || reported;
  evaluateAll(
      propose,
      [&](const Point &point, const Trial &trial) {
        report(point, trial.timeUs);
        if (reported)
          reported->add(point, trial.timeUs, trial.binary);
      },
      needsResults ? strategy.get() : nullptr);
}

void SizeSearch::tryEach(const std::vector<Point> &points) {
  std::vector<Point> untried;
  for (const Point &point : std::views::reverse(points))
    if (!std::ranges::count(entries, point, &Entry::point) &&
        !std::ranges::count(untried, point))
      untried.push_back(point);
  evaluateAll(
      [&]() -> std::optional<Point> {
        if (untried.empty())
          return std::nullopt;
        Point point = untried.back();
        untried.pop_back();
        return point;
      },
      [](const Point &, const Trial &) {});
}

Outcome SizeSearch::outcome() const {
  Outcome result{
      .emptiedBy = built.emptiedBy, .drift = drift, .leaderUs = bestTime()};
  std::vector<double> measured;
  std::vector<double> estimated;
  std::vector<double> errors;
  std::unordered_set<Point, PointHash> own;
  for (const Entry &entry : entries) {
    own.insert(entry.point);
    if (!entry.timeUs)
      continue;
    measured.push_back(*entry.timeUs);
    estimated.push_back(entry.estimatedUs);
    errors.push_back(std::abs(entry.estimatedUs / *entry.timeUs - 1));
  }
  if (series.device.isTarget() && measured.size() > 2)
    result.modelCheck = {rankCorrelation(measured, estimated), median(errors)};

  std::vector<Comparison> comparisons = context.database.comparisons(series);
  auto bestOf = [&](const auto &points) -> std::optional<Standing> {
    std::vector<Standing> best = context.database.leaders(
        series, comparisons, 1, [&](const Config &config) {
          std::optional<Point> point = kernel.legalPoint(config);
          return point && points.contains(*point);
        });
    return best.empty() ? std::nullopt : std::optional(std::move(best.front()));
  };
  result.winner = bestOf(own);
  if (auto standing = own.contains(defaultPoint)
                          ? bestOf(std::set{defaultPoint})
                          : std::nullopt)
    result.defaultUs = standing->timeUs;
  if (!result.winner || result.winner->trial.samplesUs.empty())
    return result;
  std::vector<double> samples = result.winner->trial.samplesUs;
  for (const Comparison &comparison : comparisons)
    for (const Comparison::Entrant &entrant : comparison.entrants)
      if (entrant.config == result.winner->trial.config &&
          entrant.timeUs == result.winner->timeUs)
        samples = entrant.samplesUs;
  result.interval = medianInterval(samples);
  return result;
}

} // namespace xetune
