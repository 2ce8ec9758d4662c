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
  changed.notify_all();
}

std::optional<DevicePool::Task> DevicePool::take(const DeviceContext &context) {
  std::unique_lock lock(mutex);
  changed.wait(lock,
               [&] { return failure || !waiting.empty() || running == 0; });
  if (failure || waiting.empty() || !std::ranges::count(working, &context))
    return std::nullopt;
  Task task = waiting.top();
  waiting.pop();
  ++running;
  return task;
}

void DevicePool::retire(DeviceContext &context, const Task &task,
                        const MachineError &error) {
  // A scheduler's signal also reaches the workers, which then seem to fail.
  throwIfInterrupted();
  std::scoped_lock lock(mutex);
  bool isNews = std::erase_if(working, [&](const DeviceContext *other) {
                  return other->evaluator.device.info.selector ==
                         context.evaluator.device.info.selector;
                }) > 0;
  if (working.empty())
    std::rethrow_exception(std::current_exception());
  waiting.push(task);
  if (isNews)
    context.onRetired(error);
}

void DevicePool::drain(const Work &work) {
  auto runTask = [&](DeviceContext &context, const Task &task) {
    try {
      throwIfInterrupted();
      work(context, task);
    } catch (const MachineError &error) {
      retire(context, task, error);
    }
  };
  std::vector<std::jthread> threads;
  for (DeviceContext *context : std::vector(working))
    threads.emplace_back([&, context] {
      while (std::optional<Task> task = take(*context)) {
        std::exception_ptr thrown;
        try {
          runTask(*context, *task);
        } catch (...) {
          thrown = std::current_exception();
        }
        std::scoped_lock lock(mutex);
        failure = failure ? failure : thrown;
        --running;
        changed.notify_all();
      }
    });
  threads.clear();
  if (failure)
    std::rethrow_exception(failure);
  throwIfInterrupted();
}

} // namespace xetune
