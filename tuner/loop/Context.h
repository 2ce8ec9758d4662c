// What the searches of a run are given, and what they give back.
#pragma once

#include "db/storage/Database.h"
#include "measure/Statistics.h"
#include "tuner/input/RunFile.h"
#include "tuner/worker/Evaluator.h"

#include <atomic>
#include <chrono>
#include <semaphore>
#include <set>

namespace xetune {

using Clock = std::chrono::steady_clock;

/// A trial that has just been stored, and where its problem stands.
struct TrialEvent {
  const Job &job;
  const Trial &trial;
  size_t trials, budget;
  std::optional<double> bestUs;
  /// Whether it is faster than all before it.
  bool isBest;
};

/// What all searches of a run share.
struct CompileSlots {
  explicit CompileSlots(size_t jobs) : jobs(jobs), free(ptrdiff_t(jobs)) {}
  /// How many candidates compile at once.
  const size_t jobs;
  std::counting_semaphore<> free;
  /// How many of those are promised to searches, or compile ahead of one.
  std::atomic<size_t> promised = 0;
  /// The run's first job that neither a search nor a lookahead has begun on.
  std::atomic<size_t> firstUnbegun = 0;
};

/// What one search at a time needs. A run has one or more for each GPU.
struct DeviceContext {
  const Run &run;
  const Target &target;
  Evaluator &evaluator;
  Database &database;
  CompileSlots &slots;
  /// Failures that were recorded before this time are tried again.
  std::string retryBefore;
  std::function<void(const TrialEvent &)> onTrial;
  /// The device is given up, and the others take over its work.
  std::function<void(const MachineError &)> onRetired;
  /// Does some work on another GPU, if one has nothing to do. If that GPU
  /// fails, it is retired, and the work stays unfinished.
  std::function<void(const std::function<void(Evaluator &)> &)> onIdleGpu;
  /// The run's problems whose searches may overlap with the current one, which
  /// therefore learns nothing from them.
  std::set<Problem> concurrent;
  /// A search of this job begins, or goes on.
  std::function<void(const Job &)> onBegin = [](const Job &) {};
};

/// How the cost model's estimates compare with a GPU's times.
struct ModelCheck {
  double rankCorrelation, medianError;
};

struct Outcome {
  size_t evaluated = 0, reused = 0, failed = 0;
  /// Whether the budget or the space is used up.
  bool exhausted = false;
  std::optional<Violation> emptiedBy;
  std::optional<Standing> winner;
  std::optional<Interval> interval;
  /// The time of the cost model's first choice.
  std::optional<double> defaultUs;
  /// Its last time over its first, less 1, if they clearly differ.
  std::optional<double> drift;
  std::optional<ModelCheck> modelCheck;
  /// For a range, whose other results are those at its largest size.
  std::optional<Dispatch> dispatch;
  /// The best time so far, which need not be a verified one.
  std::optional<double> leaderUs;
};

/// The configs allowed for each problem.
size_t candidateBudget(const Run &run);

} // namespace xetune
