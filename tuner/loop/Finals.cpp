// The part of a `SizeSearch` that settles the winner.
#include "tuner/loop/SizeSearch.h"
#include "tuner/search/Race.h"
#include "tuner/worker/Reuse.h"

#include <algorithm>

namespace xetune {

/// Under a new narrowing, the best estimate may be one that never led before.
void SizeSearch::verifyBestEstimate() {
  while (std::optional<double> best = bestTime()) {
    auto isBest = [&](const Entry &entry) { return entry.timeUs == best; };
    if (std::ranges::any_of(entries, [&](const Entry &entry) {
          return isBest(entry) && entry.verified;
        }))
      return;
    verify(Point(std::ranges::find_if(entries, isBest)->point));
  }
}

bool SizeSearch::verify(const Point &point) {
  Entry &entry = *std::ranges::find(entries, point, &Entry::point);
  if (entry.timeUs && !entry.verified) {
    Trial trial = context.evaluator.evaluate(kernel, point, series.cache);
    record(trial);
    entry = entryFor(point, trial);
  }
  return entry.verified;
}

std::vector<const SizeSearch::Entry *> SizeSearch::ranking() const {
  std::vector<const Entry *> ranked;
  std::set<std::string_view> binaries;
  for (const Entry &entry : entries)
    if (entry.timeUs && binaries.insert(entry.binaryHash).second)
      ranked.push_back(&entry);
  std::ranges::stable_sort(ranked, {},
                           [](const Entry *e) { return e->timeUs; });
  return ranked;
}

/// Whether `fastest` has met the incumbent since this search's last trial.
/// Another tuner's comparison may have left it out, or chosen a winner that our
/// own comparison did not include.
bool SizeSearch::isSettled(const Point &fastest) const {
  std::string newest;
  for (const Entry &entry : entries)
    if (entry.timeUs)
      newest = std::max(newest, entry.recorded);
  for (std::vector<Comparison> past = context.database.comparisons(series);
       !past.empty() && past.back().recorded > newest; past.pop_back()) {
    auto tookPart = [&](const Point &point) {
      return std::ranges::any_of(past.back().entrants, [&](const auto &each) {
        return kernel.legalPoint(each.config) == point;
      });
    };
    if (!tookPart(fastest))
      continue;
    std::vector<Standing> then = context.database.leaders(series, past, 1);
    std::optional<Point> incumbent =
        then.empty() ? std::nullopt
                     : kernel.legalPoint(then.front().trial.config);
    if (!incumbent || tookPart(*incumbent))
      return true;
  }
  return false;
}

/// The incumbent may lie outside the narrowed space or the budget.
bool SizeSearch::refreshIncumbent() {
  std::optional<Standing> stored = context.database.winner(series);
  std::optional<Point> point =
      stored ? kernel.legalPoint(stored->trial.config) : std::nullopt;
  if (!point || isCurrent(*point, stored->trial))
    return false;
  Evaluator &evaluator = context.evaluator;
  Trial trial = evaluator.startTrial(kernel, *point, series.cache);
  attempt(trial,
          [&] { noteCompiled(trial, evaluator.compile(kernel, *point)); });
  if (auto kept = evaluator.renew(kernel, *point, stored->trial, trial))
    return addRenewed(context.database, stored->trial, *kept);
  if (trial.status == Status::Ok)
    trial = evaluator.evaluate(kernel, *point, series.cache);
  // Under its own name, which may lack newer knobs, it replaces the old trial.
  trial.config = stored->trial.config;
  record(trial);
  return trial.recorded > stored->trial.recorded;
}

/// A kernel that fails only now and then must not win.
void SizeSearch::disqualify(const Point &point, const CandidateError &error) {
  auto fail = [&](Trial trial) {
    attempt(trial, [&] { throw error; });
    record(trial);
    return trial;
  };
  auto own = std::ranges::find(entries, point, &Entry::point);
  if (own == entries.end()) {
    fail(context.evaluator.startTrial(kernel, point, series.cache));
    return;
  }
  for (Entry &twin : entries)
    if (twin.binaryHash == own->binaryHash)
      twin = entryFor(twin.point, fail(trialOf(twin)));
}

void SizeSearch::compareFinalists(const std::vector<const Entry *> &ranked) {
  std::vector<double> medians;
  for (const Entry *entry : ranked)
    medians.push_back(entry->timeUs.value_or(0));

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
  bool timeDefault = first != entries.end() && first->timeUs;
  size_t defaultAt = timeDefault ? enter(defaultPoint) : 0;

  std::optional<size_t> incumbent;
  if (std::optional<Standing> stored = context.database.winner(series))
    if (std::optional<Point> point = kernel.legalPoint(stored->trial.config))
      incumbent = enter(*point);
  // Only a winner that has been through a comparison keeps its place in a tie.
  if (context.database.comparisons(series).empty())
    incumbent.reset();

  Point running{};
  std::vector<Sampler> samplers;
  for (const Point &point : points)
    samplers.emplace_back([&](size_t count) {
      running = point;
      return context.evaluator.time(kernel, point, series.cache, count);
    });
  Finals finals;
  try {
    finals = xetune::runFinals(samplers, incumbent);
  } catch (const CandidateError &error) {
    disqualify(running, error);
    return;
  }

  Comparison comparison{.series = series,
                        .tools =
                            context.evaluator.tools(context.target.compiler),
                        .recorded = timestamp()};
  for (size_t i = 0; i < points.size(); ++i)
    comparison.entrants.push_back({kernel.toConfig(points[i]),
                                   median(finals.samples[i]),
                                   finals.samples[i]});
  std::swap(comparison.entrants[0], comparison.entrants[finals.winner]);
  std::ranges::stable_sort(comparison.entrants.begin() + 1,
                           comparison.entrants.end(), {},
                           &Comparison::Entrant::timeUs);
  context.database.add(comparison);

  if (timeDefault && first->recorded > begun)
    drift = driftBetween(trialOf(*first).samplesUs, finals.samples[defaultAt]);
}

void SizeSearch::runFinals() {
  settleWinner();
  if (std::optional<Standing> winner = context.database.winner(series))
    keepCode(winner->trial);
}

void SizeSearch::settleWinner() {
  if (context.evaluator.device.estimates()) {
    verifyBestEstimate();
    // Estimates have no finals, so an outdated one that is lower would win.
    while (!entries.empty() && refreshIncumbent()) {
    }
    return;
  }
  // It takes more than one round only if a finalist fails or another tuner gets
  // in between. Trials from a clock that runs ahead would never be settled.
  constexpr int kMostRounds = 8;
  for (int round = 0; round < kMostRounds; ++round) {
    std::vector<const Entry *> ranked = ranking();
    if (ranked.empty())
      return;
    refreshIncumbent();
    if (isSettled(ranked.front()->point))
      return;
    compareFinalists(ranked);
  }
}

} // namespace xetune
