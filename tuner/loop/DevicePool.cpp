#include "tuner/loop/DevicePool.h"

#include <thread>

namespace xetune {

DevicePool::DevicePool(std::vector<DeviceContext> &contexts) {
  for (DeviceContext &context : contexts)
    working.push_back(&context);
}

void DevicePool::add(const Task &task) {
  std::scoped_lock lock(mutex);
  waiting.push(task);
}

std::optional<DevicePool::Task> DevicePool::take() {
  throwIfInterrupted();
  std::scoped_lock lock(mutex);
  if (failure || waiting.empty())
    return std::nullopt;
  Task task = waiting.top();
  waiting.pop();
  return task;
}

bool DevicePool::retire(DeviceContext &context, const Task &task) {
  std::scoped_lock lock(mutex);
  std::erase(working, &context);
  waiting.push(task);
  return !working.empty();
}

void DevicePool::runTasks(DeviceContext &context, const Work &work) {
  while (std::optional<Task> task = take()) {
    try {
      work(context, *task);
    } catch (const MachineError &error) {
      // A scheduler's signal also reaches the workers, which then seem to fail.
      throwIfInterrupted();
      if (!retire(context, *task))
        throw;
      context.onRetired(error);
      return;
    }
  }
}

void DevicePool::drain(const Work &work) {
  // A retired context may hand its task back after the others have stopped.
  while (!waiting.empty()) {
    std::vector<std::jthread> threads;
    for (DeviceContext *context : std::vector(working))
      threads.emplace_back([&, context] {
        try {
          runTasks(*context, work);
        } catch (...) {
          std::scoped_lock lock(mutex);
          if (!failure)
            failure = std::current_exception();
        }
      });
    threads.clear();
    if (failure)
      std::rethrow_exception(failure);
  }
}

} // namespace xetune
