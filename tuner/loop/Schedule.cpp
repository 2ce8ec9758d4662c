#include "tuner/loop/Schedule.h"

#include "space/Family.h"

#include "llvm/ADT/ScopeExit.h"

#include <queue>

namespace xetune {

using Done = std::function<void(const Job &, const Outcome &)>;

static Clock::time_point after(std::optional<double> seconds) {
  constexpr double kForever = 1e9;
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(
                            std::chrono::duration<double>(std::min(
                                seconds.value_or(kForever), kForever)));
}

double promise(const Prospect &p) {
  // The n-th trial of a search is a record with a chance of about 1/n, and a
  // search that has just gained is likelier to gain again.
  constexpr double kUsualGain = 0.05;
  auto trials = double(std::max<size_t>(p.trials, 1));
  double savedByOneTrial =
      p.weight * p.bestUs * (kUsualGain + p.lastGain) / trials;
  return savedByOneTrial / (std::max(p.seconds, 1e-3) / trials);
}

static void tuneInOrder(Session &session, const Done &done) {
  for (const Job &job : session.run.jobs) {
    ProblemSearch search(session, job);
    try {
      search.explore(SIZE_MAX, after(session.run.budget.seconds));
      search.conclude();
    } catch (const Interrupted &) {
      done(job, search.outcome());
      throw;
    }
    done(job, search.outcome());
  }
}

namespace {

/// Gives each job a short first turn, then each next turn to the most
/// promising.
class SharedBudget {
public:
  explicit SharedBudget(Session &session)
      : session(session), jobs(session.run.jobs), tallies(jobs.size()) {}

  void explore(Clock::time_point deadline) {
    constexpr size_t kFirstTurn = 3, kTurn = 8;
    for (size_t i = 0; i < jobs.size(); ++i)
      waiting.emplace(
          true,
          jobs[i].weight *
              bindKernel(jobs[i].problem, session.target)->operations(),
          i);
    while (!waiting.empty() && Clock::now() < deadline) {
      auto [isFirst, priority, index] = waiting.top();
      waiting.pop();
      takeTurn(index, isFirst ? kFirstTurn : kTurn, deadline);
    }
  }

  /// Past `deadline`, a winner is the fastest trial, without a comparison.
  void report(size_t index, Clock::time_point deadline, const Done &done) {
    ProblemSearch search(session, jobs[index]);
    if (Clock::now() < deadline)
      search.conclude();
    Outcome outcome = search.outcome();
    outcome.evaluated = tallies[index].evaluated;
    outcome.reused -= std::min(outcome.reused, outcome.evaluated);
    done(jobs[index], outcome);
  }

private:
  struct Tally {
    size_t evaluated = 0;
    double seconds = 0;
  };

  void takeTurn(size_t index, size_t turn, Clock::time_point deadline) {
    Tally &tally = tallies[index];
    auto start = Clock::now();
    std::optional<double> own = session.run.budget.seconds;
    if (own)
      deadline = std::min(deadline, after(*own - tally.seconds));

    ProblemSearch search(session, jobs[index]);
    Outcome before = search.outcome();
    {
      llvm::scope_exit count([&] { tally.evaluated += search.evaluated(); });
      search.explore(turn, deadline);
    }
    Outcome now = search.outcome();
    tally.seconds +=
        std::chrono::duration<double>(Clock::now() - start).count();
    if (now.exhausted || now.evaluated == 0)
      return;

    // A problem with no winner yet goes ahead of all that have one.
    double best = now.winner ? now.winner->timeUs : INFINITY;
    double gain =
        before.winner ? std::max(0.0, 1 - best / before.winner->timeUs) : 0;
    size_t trials = now.evaluated + now.reused;
    double seconds = tally.seconds / double(tally.evaluated) * double(trials);
    waiting.emplace(false,
                    promise({jobs[index].weight, best, trials, seconds, gain}),
                    index);
  }

  Session &session;
  const std::vector<Job> &jobs;
  std::vector<Tally> tallies;
  std::priority_queue<std::tuple<bool, double, size_t>> waiting;
};

} // namespace

void tuneAll(Session &session, const Done &done) {
  std::optional<double> total = session.run.budget.totalSeconds;
  if (!total) {
    tuneInOrder(session, done);
    return;
  }
  constexpr double kShareForSearching = 0.85;
  Clock::time_point deadline = after(total);
  SharedBudget budget(session);
  size_t reported = 0;
  auto reportRest = [&](Clock::time_point until) {
    for (; reported < session.run.jobs.size(); ++reported)
      budget.report(reported, until, done);
  };
  try {
    budget.explore(after(*total * kShareForSearching));
    reportRest(deadline);
  } catch (const Interrupted &) {
    reportRest({});
    throw;
  }
}

} // namespace xetune
