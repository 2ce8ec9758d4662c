#include "tuner/loop/ProblemSearch.h"

#include "space/Family.h"
#include "tuner/search/Race.h"

#include "llvm/ADT/ScopeExit.h"

#include <tbb/global_control.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <semaphore>
#include <unordered_set>

namespace xetune {

size_t candidateBudget(const Run &run) {
  constexpr size_t kUsual = 60;
  bool otherLimit = run.budget.seconds || run.budget.totalSeconds ||
                    run.strategy == "exhaustive";
  return run.budget.candidates.value_or(otherLimit ? SIZE_MAX : kUsual);
}

ProblemSearch::ProblemSearch(Session &session, const Job &job)
    : session(session), job(job),
      kernel(bindKernel(job.problem, session.target)),
      built(buildSpace(*kernel, {job.space})),
      series(session.evaluator.series(*kernel, session.run.cache)),
      budget(std::min(candidateBudget(session.run), built.space.size())) {
  if (built.emptiedBy)
    return;
  defaultPoint = bestConfigs(built.space, modelCost(*kernel), 1).front().point;
  loadStored();
}

void ProblemSearch::loadStored() {
  std::vector<Trial> trials = session.database.trials(series);
  Tools tools = session.evaluator.tools();
  for (Trial &trial : newestPerConfig(std::move(trials))) {
    std::optional<Point> point = kernel->legalPoint(trial.config);
    if (trial.tools != tools || !point ||
        !inNarrowing(job.space, *kernel, *point))
      continue;
    // The model or the target file may have changed since.
    if (series.device.kind == DeviceId::Model && trial.timeUs &&
        trial.timeUs != kernel->estimate(*point, trial.binary).timeUs)
      continue;
    entries.push_back({*point, std::move(trial)});
  }
  reused = entries.size();
}

/// What is worth trying before any strategy has its say: the default, the
/// stored winner, the best estimates, and imported configs.
std::vector<Point> ProblemSearch::openers() const {
  constexpr size_t kEstimates = 3;
  std::vector<Config> known;
  if (auto holder = session.database.winner(series))
    known.push_back(holder->trial.config);
  if (series.device.kind == DeviceId::Gpu) {
    Series estimated = series;
    estimated.device = modelDevice();
    std::vector<Standing> ranked = session.database.standings(estimated);
    for (size_t i = 0; i < std::min(kEstimates, ranked.size()); ++i)
      known.push_back(ranked[i].trial.config);
  }
  std::ranges::copy(session.database.suggestions(job.problem, series.target),
                    std::back_inserter(known));

  std::vector<Point> points = {defaultPoint};
  for (const Config &config : known)
    if (auto point = kernel->legalPoint(config);
        point && inNarrowing(job.space, *kernel, *point))
      points.push_back(*point);
  return points;
}

std::vector<RelatedSearch> ProblemSearch::relatedSearches() const {
  constexpr size_t kSearches = 6, kTrialsOfEach = 200;
  // What is fast on a CPU says little about a GPU, and the reverse.
  auto isCpu = [](const Series &s) {
    return s.device.kind == DeviceId::Cpu || s.device.kind == DeviceId::OpenCl;
  };
  std::vector<RelatedSearch> related;
  for (auto &[other, distance] : session.database.neighbours(
           job.problem, kSearches, [&](const Series &s) {
             return s != series &&
                    (isCpu(series) ? s.device == series.device : !isCpu(s));
           })) {
    double unlike = double(other.target != series.target) +
                    double(other.device != series.device) / 2;
    RelatedSearch search{distance + unlike};
    auto otherKernel = bindKernel(other.problem, session.target);
    for (const Trial &trial : newestPerConfig(session.database.trials(other)))
      if (auto point = otherKernel->legalPoint(trial.config);
          point && trial.timeUs)
        search.trials.push_back({*trial.timeUs, *point});
    std::ranges::stable_sort(search.trials, {}, &Ranked::cost);
    search.trials.resize(std::min(search.trials.size(), kTrialsOfEach));
    if (!search.trials.empty())
      related.push_back(std::move(search));
  }
  std::ranges::stable_sort(related, {}, &RelatedSearch::distance);
  return related;
}

std::optional<double> ProblemSearch::bestTime() const {
  std::optional<double> best;
  for (const auto &[point, trial] : entries)
    if (trial.timeUs && (!best || trial.timeUs < best))
      best = trial.timeUs;
  return best;
}

void ProblemSearch::judge(Entry &entry) {
  Evaluator &evaluator = session.evaluator;
  Trial &trial = entry.trial;
  std::optional<double> leader = bestTime();
  if (evaluator.device.isModel) {
    trial.timeUs = kernel->estimate(entry.point, trial.binary).timeUs;
    // Only an estimate that takes the lead can ever win.
    if (!leader || trial.timeUs < leader)
      noteVerified(trial, evaluator.verify(*kernel, entry.point));
    return;
  }
  for (const Entry &twin : entries) {
    if (twin.trial.binaryHash == trial.binaryHash) {
      Config config = std::move(trial.config);
      trial = twin.trial;
      trial.config = std::move(config);
      return;
    }
  }
  noteVerified(trial, evaluator.verify(*kernel, entry.point));
  trial.samplesUs = screen(
      [&](size_t count) {
        return evaluator.time(*kernel, entry.point, series.cache, count);
      },
      leader);
  trial.timeUs = median(trial.samplesUs);
}

void ProblemSearch::store(Entry entry) {
  entry.trial.recorded = timestamp();
  session.database.add(entry.trial);
  entries.push_back(std::move(entry));
  session.onTrial(
      {job, entries.back().trial, entries.size(), budget, bestTime()});
}

void ProblemSearch::explore(size_t count, Clock::time_point deadline) {
  count = std::min(count, budget - std::min(budget, entries.size()));
  if (count == 0)
    return;
  auto strategy = makeStrategy(session.run.strategy,
                               {built.space, modelCost(*kernel),
                                relatedSearches(), budget, session.run.seed});
  // An imported config may lie outside the usual space.
  auto report = [&](const Point &point, std::optional<double> time) {
    if (built.space.contains(point))
      strategy->report(point, time);
  };
  std::unordered_set<Point, PointHash> tried;
  for (const auto &[point, trial] : entries) {
    tried.insert(point);
    report(point, trial.timeUs);
  }
  std::vector<Point> opening = openers();
  std::ranges::reverse(opening);

  // A proposal knows the results of exactly those that came `inFlight` or more
  // before it, however fast the workers are, so that a seed gives one search.
  size_t inFlight = std::max<size_t>(session.jobs, 3);
  std::vector<std::pair<Point, std::optional<double>>> results(inFlight);
  size_t proposed = 0;
  size_t judged = 0;
  bool mustTryOne = entries.empty();
  auto propose = [&]() -> std::optional<Point> {
    if (proposed == count ||
        (Clock::now() > deadline && !(mustTryOne && proposed == 0)))
      return std::nullopt;
    if (proposed >= inFlight)
      std::apply(report, results[proposed % inFlight]);
    ++proposed;
    for (; !opening.empty(); opening.pop_back())
      if (tried.insert(opening.back()).second)
        return opening.back();
    std::optional<Point> point = strategy->propose();
    while (point && !tried.insert(*point).second)
      point = strategy->propose();
    return point;
  };

  std::counting_semaphore<> compilers(ptrdiff_t(session.jobs));
  auto pipeline =
      tbb::make_filter<void, Point>(tbb::filter_mode::serial_in_order,
                                    [&](tbb::flow_control &control) {
                                      std::optional<Point> point = propose();
                                      if (!point)
                                        control.stop();
                                      return point.value_or(Point{});
                                    }) &
      tbb::make_filter<Point, Entry>(
          tbb::filter_mode::parallel,
          [&](const Point &point) {
            Entry entry{point, session.evaluator.startTrial(*kernel, point,
                                                            series.cache)};
            compilers.acquire();
            llvm::scope_exit release([&] { compilers.release(); });
            attempt(entry.trial, [&] {
              Compiled compiled = session.evaluator.compile(*kernel, point);
              entry.trial.binaryHash = compiled.hash;
              entry.trial.binary = compiled.binary;
            });
            return entry;
          }) &
      tbb::make_filter<Entry, void>(
          tbb::filter_mode::serial_in_order, [&](Entry entry) {
            attempt(entry.trial, [&] { judge(entry); });
            results[judged++ % inFlight] = {entry.point, entry.trial.timeUs};
            store(std::move(entry));
          });
  // These threads only wait for workers, so there may be more of them than
  // cores.
  tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                              inFlight);
  tbb::task_arena(int(inFlight)).execute([&] {
    tbb::parallel_pipeline(inFlight, pipeline);
  });
}

/// Under a new narrowing, the best estimate may be one that never led before.
void ProblemSearch::verifyBestEstimate() {
  while (std::optional<double> best = bestTime()) {
    auto isBest = [&](const Entry &entry) {
      return entry.trial.timeUs == best;
    };
    if (std::ranges::any_of(entries, [&](const Entry &entry) {
          return isBest(entry) && !entry.trial.verification.empty();
        }))
      return;
    Entry &entry = *std::ranges::find_if(entries, isBest);
    entry.trial =
        session.evaluator.evaluate(*kernel, entry.point, series.cache);
    session.database.add(entry.trial);
  }
}

void ProblemSearch::compareFinalists() {
  std::vector<const Entry *> ranked;
  std::string newest;
  for (const Entry &entry : entries) {
    newest = std::max(newest, entry.trial.recorded);
    if (entry.trial.timeUs &&
        std::ranges::none_of(ranked, [&](const Entry *other) {
          return other->trial.binaryHash == entry.trial.binaryHash;
        }))
      ranked.push_back(&entry);
  }
  std::vector<Comparison> earlier = session.database.comparisons(series);
  if (ranked.empty() || (!earlier.empty() && earlier.back().recorded > newest))
    return;
  std::ranges::stable_sort(ranked, {},
                           [](const Entry *e) { return e->trial.timeUs; });
  std::vector<double> medians;
  for (const Entry *entry : ranked)
    medians.push_back(entry->trial.timeUs.value_or(0));

  std::vector<Point> points;
  auto enter = [&](const Point &point) {
    size_t position = std::ranges::find(points, point) - points.begin();
    if (position == points.size())
      points.push_back(point);
    return position;
  };
  for (size_t i = 0; i < finalistCount(medians); ++i)
    enter(ranked[i]->point);
  auto first = std::ranges::find(entries, defaultPoint, &Entry::point);
  bool timeDefault = first != entries.end() && first->trial.timeUs;
  size_t defaultAt = timeDefault ? enter(defaultPoint) : 0;

  // The holder may lie outside the narrowed space, or date from other tools.
  std::optional<size_t> holder;
  if (auto stored = session.database.winner(series)) {
    std::optional<Point> point = kernel->legalPoint(stored->trial.config);
    if (point && stored->trial.tools != session.evaluator.tools()) {
      stored->trial = session.evaluator.evaluate(*kernel, *point, series.cache);
      session.database.add(stored->trial);
    }
    if (point && stored->trial.status == Status::Ok)
      holder = enter(*point);
  }

  std::vector<Sampler> samplers;
  for (const Point &point : points)
    samplers.emplace_back([&](size_t count) {
      return session.evaluator.time(*kernel, point, series.cache, count);
    });
  // Until it has won a comparison, the fastest trial has no claim on its place.
  Finals finals = runFinals(samplers, earlier.empty() ? std::nullopt : holder);

  Comparison comparison{series, {}, session.evaluator.tools(), timestamp()};
  for (size_t i = 0; i < points.size(); ++i)
    comparison.entrants.push_back({kernel->toConfig(points[i]),
                                   median(finals.samples[i]),
                                   finals.samples[i]});
  std::swap(comparison.entrants[0], comparison.entrants[finals.winner]);
  std::ranges::stable_sort(comparison.entrants.begin() + 1,
                           comparison.entrants.end(), {},
                           &Comparison::Entrant::timeUs);
  session.database.add(comparison);

  if (timeDefault && size_t(first - entries.begin()) >= reused)
    drift = driftBetween(first->trial.samplesUs, finals.samples[defaultAt]);
}

void ProblemSearch::conclude() {
  if (session.evaluator.device.isModel) {
    verifyBestEstimate();
    return;
  }
  try {
    compareFinalists();
  } catch (const CandidateError &error) {
    throw MachineError(std::string("a verified kernel failed when it was timed "
                                   "again; run again to go on: ") +
                       error.what());
  }
}

Outcome ProblemSearch::outcome() const {
  Outcome result{.evaluated = evaluated(),
                 .reused = std::min(reused, budget),
                 .exhausted = entries.size() >= budget,
                 .emptiedBy = built.emptiedBy,
                 .drift = drift};
  std::vector<double> measured;
  std::vector<double> estimated;
  std::vector<double> errors;
  std::map<Config, const Entry *> own;
  for (const Entry &entry : entries) {
    own[entry.trial.config] = &entry;
    result.failed += entry.trial.status != Status::Ok;
    if (!entry.trial.timeUs)
      continue;
    measured.push_back(*entry.trial.timeUs);
    estimated.push_back(
        kernel->estimate(entry.point, entry.trial.binary).timeUs);
    errors.push_back(std::abs(estimated.back() / measured.back() - 1));
  }
  if (series.device.kind == DeviceId::Gpu && measured.size() > 2)
    result.modelCheck = {rankCorrelation(measured, estimated), median(errors)};

  for (Standing &standing : session.database.standings(series)) {
    auto found = own.find(standing.trial.config);
    if (found == own.end())
      continue;
    if (found->second->point == defaultPoint)
      result.defaultUs = standing.timeUs;
    if (!result.winner)
      result.winner = std::move(standing);
  }
  if (!result.winner || result.winner->trial.samplesUs.empty())
    return result;
  std::vector<double> samples = result.winner->trial.samplesUs;
  for (const Comparison &comparison : session.database.comparisons(series))
    for (const Comparison::Entrant &entrant : comparison.entrants)
      if (entrant.config == result.winner->trial.config &&
          entrant.timeUs == result.winner->timeUs)
        samples = entrant.samplesUs;
  result.interval = medianInterval(samples);
  return result;
}

} // namespace xetune
