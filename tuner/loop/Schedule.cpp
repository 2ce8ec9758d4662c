#include "tuner/loop/Schedule.h"

#include "space/Family.h"
#include "tuner/loop/DevicePool.h"
#include "tuner/loop/Search.h"
#include "tuner/loop/Seeding.h"

#include <ranges>

namespace xetune {

using Done = std::function<void(const Job &, const Outcome &)>;

static Clock::time_point after(std::optional<double> seconds) {
  constexpr double kForever = 1e9;
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(
                            std::chrono::duration<double>(std::min(
                                seconds.value_or(kForever), kForever)));
}

double expectedGainRate(const SearchProgress &p) {
  // The n-th trial of a search is a new best with a chance of about 1/n, and a
  // search that has just gained is likelier to gain again.
  constexpr double kUsualGain = 0.05;
  auto trials = double(std::max<size_t>(p.trials, 1));
  double savedByOneTrial =
      p.weight * p.bestUs * (kUsualGain + p.lastGain) / trials;
  return savedByOneTrial / (std::max(p.seconds, 1e-3) / trials);
}

static void addInOrder(DevicePool &pool, const auto &jobs) {
  for (size_t job : jobs)
    pool.add({.priority = -double(job), .job = job});
}

static void tuneInOrder(DevicePool &pool, const Run &run, const Done &done) {
  Seeding seeding(run.jobs, pool.deviceCount());
  addInOrder(pool, seeding.first());
  pool.drain([&](DeviceContext &context, const DevicePool::Task &task) {
    const Job &job = run.jobs[task.job];
    context.concurrent = seeding.concurrentWith(task.job);
    size_t unbegun = task.job;
    context.slots.firstUnbegun.compare_exchange_strong(unbegun, task.job + 1);
    Search search(context, job);
    try {
      search.explore(SIZE_MAX, after(run.budget.seconds));
      search.runFinalRound();
    } catch (const Interrupted &) {
      done(job, search.outcome());
      throw;
    }
    done(job, search.outcome());
    addInOrder(pool, seeding.after(task.job));
  });
}

namespace {

/// Gives each job a short first slice of trials, then each next slice to the
/// most promising.
class SharedBudget {
public:
  SharedBudget(DevicePool &pool, const Run &run, const Done &done)
      : pool(pool), run(run), done(done), states(run.jobs.size()) {}

  void explore(const Target &target, Clock::time_point deadline) {
    constexpr size_t kFirstSlice = 3, kSlice = 8;
    for (size_t i = 0; const Job &job : run.jobs)
      pool.add({.isFirst = true,
                .priority =
                    job.weight * bindKernel(job.problem, target)->operations(),
                .job = i++});
    pool.drain([&](DeviceContext &context, const DevicePool::Task &task) {
      if (Clock::now() < deadline)
        runSlice(context, task.job, task.isFirst ? kFirstSlice : kSlice,
                 deadline);
    });
  }

  /// Past `deadline`, a winner is the fastest trial, without a comparison.
  void runFinalRound(Clock::time_point deadline) {
    addInOrder(pool, std::views::iota(size_t{0}, run.jobs.size()));
    pool.drain([&](DeviceContext &context, const DevicePool::Task &task) {
      Search search(context, run.jobs[task.job]);
      search.runFinalRound(deadline);
      states[task.job].unreported = search.outcome();
      report(task.job);
    });
  }

  /// Reports where a job stands, if it was begun and is not reported yet.
  void report(size_t index) {
    JobState &state = states[index];
    std::optional<Outcome> outcome = std::exchange(state.unreported, {});
    if (!outcome)
      return;
    size_t trials = outcome->evaluated + outcome->reused;
    outcome->evaluated = state.evaluated;
    outcome->reused = trials - std::min(trials, state.evaluated);
    done(run.jobs[index], *outcome);
  }

private:
  struct JobState {
    size_t evaluated = 0;
    double seconds = 0;
    std::optional<Outcome> unreported;
  };

  void runSlice(DeviceContext &context, size_t index, size_t count,
                Clock::time_point deadline) {
    JobState &state = states[index];
    auto start = Clock::now();
    if (std::optional<double> own = run.budget.seconds)
      deadline = std::min(deadline, after(*own - state.seconds));

    Search search(context, run.jobs[index]);
    Outcome before = search.outcome();
    auto account = [&]() -> const Outcome & {
      state.evaluated += state.unreported.emplace(search.outcome()).evaluated;
      return *state.unreported;
    };
    try {
      search.explore(count, deadline);
    } catch (const Interrupted &) {
      account();
      throw;
    }
    const Outcome &now = account();
    state.seconds +=
        std::chrono::duration<double>(Clock::now() - start).count();
    if (now.exhausted || (now.evaluated == 0 && now.reused == before.reused))
      return;

    // A problem with no winner yet goes ahead of all that have one.
    double best = now.leaderUs.value_or(INFINITY);
    double gain =
        before.leaderUs ? std::max(0.0, 1 - best / *before.leaderUs) : 0;
    size_t trials = now.evaluated + now.reused;
    double seconds = state.seconds /
                     double(std::max<size_t>(state.evaluated, 1)) *
                     double(trials);
    pool.add({.priority = expectedGainRate({.weight = run.jobs[index].weight,
                                            .bestUs = best,
                                            .trials = trials,
                                            .seconds = seconds,
                                            .lastGain = gain}),
              .job = index});
  }

  DevicePool &pool;
  const Run &run;
  const Done &done;
  /// A job has one task at a time, so its state needs no lock.
  std::vector<JobState> states;
};

} // namespace

void tuneAll(std::vector<DeviceContext> &contexts, const Done &done) {
  DevicePool pool(contexts);
  const Run &run = contexts.front().run;
  std::optional<double> total = run.budget.totalSeconds;
  if (!total) {
    tuneInOrder(pool, run, done);
    return;
  }
  constexpr double kShareForSearching = 0.85;
  Clock::time_point deadline = after(total);
  SharedBudget budget(pool, run, done);
  try {
    budget.explore(contexts.front().target, after(*total * kShareForSearching));
    budget.runFinalRound(deadline);
  } catch (const Interrupted &) {
    for (size_t i = 0; i < run.jobs.size(); ++i)
      budget.report(i);
    throw;
  }
}

} // namespace xetune
