// The part of a `SizeSearch` that keeps the workers busy.
#include "tuner/loop/Lookahead.h"
#include "tuner/loop/SizeSearch.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Compiler.h"

#include <tbb/global_control.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

namespace xetune {

/// A candidate whose workers are killed time after time, while a known-good
/// kernel passes, must not end the run. A later run tries it again.
static void attemptUnlessKilled(Trial &trial,
                                const std::function<void()> &step) {
  attempt(trial, [&] {
    try {
      step();
    } catch (const Killed &error) {
      throw CandidateError(Status::Killed, error.what());
    }
  });
}

/// oneTBB's library is built without ThreadSanitizer, which therefore has to be
/// told that a stage follows those that have ended.
static auto enterStage([[maybe_unused]] const void *pipeline) {
  TsanHappensAfter(pipeline);
  return llvm::scope_exit([=] { TsanHappensBefore(pipeline); });
}

void SizeSearch::evaluateAll(
    const std::function<std::optional<Point>()> &propose,
    const Reporter &report, const Strategy *learner) {
  // A proposal knows the results of exactly those that came `inFlight` or more
  // before it, however fast the workers are, so that a seed gives one search.
  size_t inFlight =
      std::max(kPendingProposals, learner ? 0 : context.slots.jobs);
  context.slots.promised += inFlight;
  llvm::scope_exit unpromise([&] { context.slots.promised -= inFlight; });
  Lookahead lookahead(context, kernel);

  // The stages pass pointers into this, since oneTBB never destroys what is in
  // flight when one of them throws.
  struct Slot {
    Point point;
    Trial trial;
    /// Its result on a GPU that was idle.
    std::optional<Trial> elsewhere;
    /// Holds one of the run's compile slots, until it is reset.
    std::shared_ptr<void> permit;
  };
  std::vector<Slot> slots(inFlight);
  size_t proposed = 0;
  std::atomic<double> leader = bestTime().value_or(INFINITY);

  auto start = [&](tbb::flow_control &control) -> Slot * {
    auto stage = enterStage(this);
    if (const Slot &ended = slots[proposed % inFlight]; proposed >= inFlight) {
      report(ended.point, ended.trial);
      leader = std::min(leader.load(), ended.trial.timeUs.value_or(INFINITY));
    }
    std::optional<Point> point = propose();
    if (!point) {
      control.stop();
      return nullptr;
    }
    if (learner)
      lookahead.compile(*point, learner->likely());
    Slot &slot = slots[proposed++ % inFlight];
    slot = {*point, context.evaluator.startTrial(kernel, *point, series.cache)};
    context.slots.free.acquire();
    slot.permit = {nullptr, [this](void *) { context.slots.free.release(); }};
    return &slot;
  };

  auto compile = [&](Slot *slot) {
    auto stage = enterStage(this);
    std::shared_ptr<void> permit = std::move(slot->permit);
    attemptUnlessKilled(slot->trial, [&] {
      noteCompiled(slot->trial, context.evaluator.compile(kernel, slot->point));
    });
    permit.reset();
    auto screenThere = [&](Evaluator &other) {
      Trial trial = slot->trial;
      attemptUnlessKilled(
          trial, [&] { screenOn(other, slot->point, trial, leader.load()); });
      slot->elsewhere = std::move(trial);
    };
    // An outdated trial may need no timing at all.
    if (outdated.empty() && slot->trial.status == Status::Ok)
      context.onIdleGpu(screenThere);
    return slot;
  };
  auto finish = [&](Slot *slot) {
    auto stage = enterStage(this);
    const Point &point = slot->point;
    Trial &trial = slot->trial;
    if (renew(point, trial)) {
      add(entryFor(point, trial));
      return;
    }
    auto leads = [&] {
      return trial.timeUs && trial.timeUs < bestTime().value_or(INFINITY);
    };
    attemptUnlessKilled(trial, [&] {
      measure(point, trial, slot->elsewhere);
      // If the run ends here, this trial is the winner.
      if (leadersMayWin && leads())
        trial.code = context.evaluator.codeOf(kernel, point, trial.binaryHash);
    });
    record(trial);
    bool isBest = leads();
    add(entryFor(point, trial));
    tally.fresh.insert(point);
    context.onTrial({.job = job,
                     .trial = trial,
                     .trials = tally.tried.size(),
                     .budget = tally.budget,
                     .bestUs = bestTime(),
                     .isBest = isBest});
  };
  using Mode = tbb::filter_mode;
  auto pipeline = tbb::make_filter<void, Slot *>(Mode::serial_in_order, start) &
                  tbb::make_filter<Slot *, Slot *>(Mode::parallel, compile) &
                  tbb::make_filter<Slot *, void>(Mode::serial_in_order, finish);
  // These threads only wait for workers, so there may be more of them than
  // cores. The limit is for the pipelines of all devices together.
  constexpr size_t kMostThreads = 256;
  tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                              kMostThreads);
  llvm::scope_exit joined([&] { enterStage(this); });
  tbb::task_arena(int(inFlight)).execute([&] {
    tbb::parallel_pipeline(inFlight, pipeline);
  });
}

} // namespace xetune
