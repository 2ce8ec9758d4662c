#include "tuner/loop/DevicePool.h"

#include <thread>

#include "llvm/ADT/ScopeExit.h"

namespace xetune {

DevicePool::DevicePool(std::vector<DeviceContext> &contexts) {
  for (DeviceContext &context : contexts) {
    working.push_back(&context);
    devices.insert(context.evaluator.device.selector);
    context.onIdleGpu = [this](const auto &work) { lend(work); };
  }
}

static bool shareDevice(const DeviceContext *a, const DeviceContext *b) {
  return a->evaluator.device.selector == b->evaluator.device.selector;
}

void DevicePool::lend(const std::function<void(Evaluator &)> &work) {
  std::unique_lock lock(mutex);
  auto found = std::ranges::find_if(working, [&](const DeviceContext *context) {
    return std::ranges::none_of(busy, std::bind_front(shareDevice, context));
  });
  // With a problem for each GPU, each problem stays on one.
  if (found == working.end() || !waiting.empty() ||
      (*found)->run.jobs.size() >= deviceCount())
    return;
  DeviceContext &idle = **found;
  busy.insert(&idle);
  lock.unlock();
  llvm::scope_exit giveBack([&] {
    lock.lock();
    busy.erase(&idle);
    changed.notify_all();
  });
  try {
    work(idle.evaluator);
  } catch (const MachineError &error) {
    retire(idle, error);
  }
}

void DevicePool::add(const Task &task) {
  std::scoped_lock lock(mutex);
  waiting.push(task);
  changed.notify_all();
}

std::optional<DevicePool::Task> DevicePool::take(const DeviceContext &context) {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] {
    return failure || busy.empty() ||
           (!waiting.empty() && !busy.contains(&context));
  });
  if (failure || waiting.empty() || !std::ranges::count(working, &context))
    return std::nullopt;
  Task task = waiting.top();
  waiting.pop();
  busy.insert(&context);
  return task;
}

void DevicePool::retire(DeviceContext &context, const MachineError &error) {
  // A scheduler's signal also reaches the workers, which then seem to fail.
  throwIfInterrupted();
  std::scoped_lock lock(mutex);
  bool isNews =
      std::erase_if(working, std::bind_front(shareDevice, &context)) > 0;
  if (working.empty())
    std::rethrow_exception(std::current_exception());
  if (isNews)
    context.onRetired(error);
}

void DevicePool::drain(const Work &work) {
  auto runTask = [&](DeviceContext &context, const Task &task) {
    try {
      throwIfInterrupted();
      context.onBegin(context.run.jobs[task.job]);
      work(context, task);
    } catch (const MachineError &error) {
      retire(context, error);
      add(task);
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
        busy.erase(context);
        changed.notify_all();
      }
    });
  threads.clear();
  if (failure)
    std::rethrow_exception(failure);
  throwIfInterrupted();
}

} // namespace xetune
