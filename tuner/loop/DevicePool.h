// The devices of a run, each taking the next task from one queue.
#pragma once

#include "tuner/loop/Search.h"

#include <queue>

namespace xetune {

class DevicePool {
public:
  /// The greatest goes first.
  struct Task {
    bool isFirst = false;
    double priority;
    size_t job;
    auto operator<=>(const Task &) const = default;
  };
  using Work = std::function<void(DeviceContext &, const Task &)>;

  explicit DevicePool(std::vector<DeviceContext> &contexts);

  /// May be called from `work`.
  void add(const Task &task);

  /// Runs `work` on a thread for each context, until no task is left. A context
  /// that meets a `MachineError` is retired and another takes its task. The
  /// last context's error is thrown, as is any other kind, once all have
  /// stopped.
  void drain(const Work &work);

private:
  std::optional<Task> take();
  void runTasks(DeviceContext &context, const Work &work);
  /// False for the last context.
  bool retire(DeviceContext &context, const Task &task);

  std::mutex mutex;
  std::vector<DeviceContext *> working;
  std::priority_queue<Task> waiting;
  std::exception_ptr failure;
};

} // namespace xetune
