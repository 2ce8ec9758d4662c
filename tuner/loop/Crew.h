// The devices of a run, each taking the next turn from one queue.
#pragma once

#include "tuner/loop/ProblemSearch.h"

#include <queue>

namespace xetune {

class Crew {
public:
  /// The greatest goes first.
  struct Turn {
    bool isFirst = false;
    double priority;
    size_t job;
    auto operator<=>(const Turn &) const = default;
  };
  using Work = std::function<void(Session &, const Turn &)>;

  explicit Crew(std::vector<Session> &sessions);

  /// May be called from `work`.
  void add(const Turn &turn);

  /// Runs `work` on a thread for each session, until no turn is left. A session
  /// that meets a `MachineError` is retired and another takes its turn. The
  /// last session's error is thrown, as is any other kind, once all have
  /// stopped.
  void drain(const Work &work);

private:
  std::optional<Turn> take();
  void takeTurns(Session &session, const Work &work);
  /// False for the last session.
  bool retire(Session &session, const Turn &turn);

  std::mutex mutex;
  std::vector<Session *> working;
  std::priority_queue<Turn> waiting;
  std::exception_ptr failure;
};

} // namespace xetune
