#pragma once

#include "tuner/loop/Search.h"

namespace xetune {

/// A bar on a terminal, and a line for each trial anywhere else.
class Progress {
public:
  explicit Progress(const Run &run);
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() { clear(); }

  void show(const TrialEvent &event);
  void finish(const Job &job);
  /// Takes the bar away, so that other text can be printed.
  void clear() const;

private:
  struct Active {
    Clock::time_point start;
    double fraction = 0;
  };

  double fractionDone() const;

  const Run &run;
  bool onTerminal;
  Clock::time_point start = Clock::now(), last = start;
  size_t finished = 0;
  std::map<const Job *, Active> active;
  /// How much was stored already when the first new trial began.
  std::optional<double> fractionAtStart;
};

} // namespace xetune
