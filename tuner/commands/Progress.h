#pragma once

#include "tuner/loop/Context.h"

namespace xetune {

/// A bar on a terminal. Anywhere else, a line for each new best and each
/// problem.
class Progress {
public:
  /// With `isVerbose`, there is a line for each trial.
  Progress(const Run &run, bool isVerbose);
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() { clear(); }

  void show(const TrialEvent &event);
  void finish(const Job &job, const Outcome &outcome);
  /// Takes the bar away, so that other text can be printed.
  void clear() const;

private:
  struct Active {
    Clock::time_point start;
    double fraction = 0;
    /// A problem shows only its first failure of each kind.
    std::set<Status> failures;
  };

  double fractionDone() const;

  const Run &run;
  bool onTerminal, isVerbose;
  Clock::time_point start = Clock::now(), last = start;
  size_t finished = 0;
  std::map<const Job *, Active> active;
  /// How much was stored already when the first new trial began.
  std::optional<double> fractionAtStart;
};

} // namespace xetune
