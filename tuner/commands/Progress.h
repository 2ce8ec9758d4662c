#pragma once

#include "tuner/loop/Context.h"

#include <condition_variable>
#include <list>
#include <thread>

namespace xetune {

/// Says which problem a run is on, what it is doing, and how long is left. A
/// terminal gets a bar. A log gets a line for each problem and each new best,
/// and another whenever it has been quiet for some seconds.
///
/// Any thread may call it.
class Progress {
public:
  /// With `isVerbose`, there is a line for each trial.
  Progress(const Run &run, bool isVerbose);
  ~Progress();

  /// Sets the hooks of a context and of its evaluator, which must not be used
  /// once this is gone.
  void watch(DeviceContext &context);
  void finish(const Job &job, const Outcome &outcome);
  /// Takes the bar away for as long as the lock is held, so that other text can
  /// be printed.
  [[nodiscard]] std::unique_lock<std::mutex> pause();

private:
  /// A problem that has been begun, and is not finished.
  struct Active {
    Clock::time_point start = Clock::now();
    /// Its place in the order of beginning, from 1.
    size_t number;
    size_t trials = 0, budget = 1;
    std::optional<double> bestUs;
    /// A problem shows only its first failure of each kind.
    std::set<Status> failures;
  };
  /// What one context is working on.
  struct Lane {
    const Job *job = nullptr;
    std::list<const WorkerRequest *> requests;
  };

  void begin(Lane &lane, const Job &job);
  void show(const TrialEvent &event);
  void tick();
  void drawBar(const Lane &lane, size_t others) const;
  /// Prints a line about a job, with the run's state after it.
  void log(const Job &job, const std::string &text);
  void clear() const;

  double fractionDone() const;
  std::string timeLeft() const;

  const Run &run;
  const bool onTerminal, isVerbose;
  const Clock::time_point start = Clock::now();
  Clock::time_point lastLine = start;
  size_t finished = 0;
  std::map<const Job *, Active> active;
  std::list<Lane> lanes;
  /// How much was stored already when the first new trial began.
  std::optional<double> fractionAtStart;

  std::mutex mutex;
  std::condition_variable_any wakeUp;
  std::jthread ticker;
};

} // namespace xetune
