#include "tuner/loop/Schedule.h"

#include "space/Family.h"
#include "tuner/loop/Crew.h"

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

static void addInOrder(Crew &crew, const std::vector<Job> &jobs) {
  for (size_t i = 0; i < jobs.size(); ++i)
    crew.add({.priority = -double(i), .job = i});
}

static void tuneInOrder(Crew &crew, const Run &run, const Done &done) {
  addInOrder(crew, run.jobs);
  crew.drain([&](Session &session, const Crew::Turn &turn) {
    const Job &job = run.jobs[turn.job];
    ProblemSearch search(session, job);
    try {
      search.explore(SIZE_MAX, after(run.budget.seconds));
      search.conclude();
    } catch (const Interrupted &) {
      done(job, search.outcome());
      throw;
    }
    done(job, search.outcome());
  });
}

namespace {

/// Gives each job a short first turn, then each next turn to the most
/// promising.
class SharedBudget {
public:
  SharedBudget(Crew &crew, const Run &run, const Done &done)
      : crew(crew), run(run), done(done), tallies(run.jobs.size()) {}

  void explore(const Target &target, Clock::time_point deadline) {
    constexpr size_t kFirstTurn = 3, kTurn = 8;
    for (size_t i = 0; const Job &job : run.jobs)
      crew.add({true,
                job.weight * bindKernel(job.problem, target)->operations(),
                i++});
    crew.drain([&](Session &session, const Crew::Turn &turn) {
      if (Clock::now() < deadline)
        takeTurn(session, turn.job, turn.isFirst ? kFirstTurn : kTurn,
                 deadline);
    });
  }

  /// Past `deadline`, a winner is the fastest trial, without a comparison.
  void conclude(Clock::time_point deadline) {
    addInOrder(crew, run.jobs);
    crew.drain([&](Session &session, const Crew::Turn &turn) {
      ProblemSearch search(session, run.jobs[turn.job]);
      if (Clock::now() < deadline)
        search.conclude();
      tallies[turn.job].unreported = search.outcome();
      report(turn.job);
    });
  }

  /// Reports where a job stands, if it was begun and is not reported yet.
  void report(size_t index) {
    Tally &tally = tallies[index];
    std::optional<Outcome> outcome = std::exchange(tally.unreported, {});
    if (!outcome)
      return;
    size_t trials = outcome->evaluated + outcome->reused;
    outcome->evaluated = tally.evaluated;
    outcome->reused = trials - std::min(trials, tally.evaluated);
    done(run.jobs[index], *outcome);
  }

private:
  struct Tally {
    size_t evaluated = 0;
    double seconds = 0;
    std::optional<Outcome> unreported;
  };

  void takeTurn(Session &session, size_t index, size_t turn,
                Clock::time_point deadline) {
    Tally &tally = tallies[index];
    auto start = Clock::now();
    if (std::optional<double> own = run.budget.seconds)
      deadline = std::min(deadline, after(*own - tally.seconds));

    ProblemSearch search(session, run.jobs[index]);
    Outcome before = search.outcome();
    auto count = [&]() -> const Outcome & {
      tally.evaluated += search.evaluated();
      return tally.unreported.emplace(search.outcome());
    };
    try {
      search.explore(turn, deadline);
    } catch (const Interrupted &) {
      count();
      throw;
    }
    const Outcome &now = count();
    tally.seconds +=
        std::chrono::duration<double>(Clock::now() - start).count();
    if (now.exhausted || (now.evaluated == 0 && now.reused == before.reused))
      return;

    // A problem with no winner yet goes ahead of all that have one.
    double best = now.winner ? now.winner->timeUs : INFINITY;
    double gain =
        before.winner ? std::max(0.0, 1 - best / before.winner->timeUs) : 0;
    size_t trials = now.evaluated + now.reused;
    double seconds = tally.seconds /
                     double(std::max<size_t>(tally.evaluated, 1)) *
                     double(trials);
    crew.add({false,
              promise({run.jobs[index].weight, best, trials, seconds, gain}),
              index});
  }

  Crew &crew;
  const Run &run;
  const Done &done;
  /// A job has one turn at a time, so its tally needs no lock.
  std::vector<Tally> tallies;
};

} // namespace

void tuneAll(std::vector<Session> &sessions, const Done &done) {
  Crew crew(sessions);
  const Run &run = sessions.front().run;
  std::optional<double> total = run.budget.totalSeconds;
  if (!total) {
    tuneInOrder(crew, run, done);
    return;
  }
  constexpr double kShareForSearching = 0.85;
  Clock::time_point deadline = after(total);
  SharedBudget budget(crew, run, done);
  try {
    budget.explore(sessions.front().target, after(*total * kShareForSearching));
    budget.conclude(deadline);
  } catch (const Interrupted &) {
    for (size_t i = 0; i < run.jobs.size(); ++i)
      budget.report(i);
    throw;
  }
}

} // namespace xetune
