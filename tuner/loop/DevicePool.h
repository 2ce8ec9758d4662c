// The devices of a run, each taking the next task from one queue.
#pragma once

#include "tuner/loop/Context.h"

#include <condition_variable>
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

  size_t deviceCount() const { return devices.size(); }

  /// May be called from `work`.
  void add(const Task &task);

  /// Runs `work` on a thread for each context, until no task is left. A device
  /// that meets a `MachineError` is retired and another takes its task. The
  /// last device's error is thrown, as is any other kind, once all have
  /// stopped.
  void drain(const Work &work);

private:
  /// Waits while a running task may still add one.
  std::optional<Task> take(const DeviceContext &context);
  void lend(const std::function<void(Evaluator &)> &work);
  /// For a handler of `error`, which it throws again for the last device.
  void retire(DeviceContext &context, const MachineError &error);

  std::set<std::string> devices;
  std::mutex mutex;
  std::condition_variable changed;
  /// Those that run a task, or are lent to one.
  std::set<const DeviceContext *> busy;
  std::vector<DeviceContext *> working;
  std::priority_queue<Task> waiting;
  std::exception_ptr failure;
};

} // namespace xetune
