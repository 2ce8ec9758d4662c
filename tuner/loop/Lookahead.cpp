#include "tuner/loop/Lookahead.h"

#include "space/Explain.h"
#include "space/Family.h"
#include "space/Likeliest.h"

#include "llvm/ADT/ScopeExit.h"

namespace xetune {

bool Lookahead::tryStart(std::function<void()> work) {
  CompileSlots &slots = context.slots;
  if (slots.promised >= slots.jobs || !slots.free.try_acquire())
    return false;
  ++slots.promised;
  running.push_back(
      std::async(std::launch::async, [&slots, work = std::move(work)] {
        llvm::scope_exit release([&] {
          slots.free.release();
          --slots.promised;
        });
        unlessItFails(work);
      }));
  return true;
}

static void compileNextDefault(DeviceContext &context) {
  size_t index = context.slots.firstUnbegun++;
  if (index >= context.run.jobs.size())
    return;
  // The search of a range begins with other configs.
  if (const Job &job = context.run.jobs[index]; !job.problem.isRange()) {
    auto next = bindKernel(job.problem, context.target);
    context.evaluator.compile(
        *next, defaultConfig(*next, buildLikeliest(*next, job.space)));
  }
}

void Lookahead::compile(const Point &proposed,
                        const std::vector<Point> &likely) {
  begun.insert(proposed);
  // Another compiler's work is not cached.
  if (!kernel.target.compiler.can.isReproducible ||
      !context.evaluator.device.allowsWorkBeside())
    return;
  std::erase_if(running, [](const std::future<void> &each) {
    return each.wait_for(Clock::duration()) == std::future_status::ready;
  });
  for (size_t next = context.slots.firstUnbegun; next < context.run.jobs.size();
       ++next)
    if (!tryStart([this] { compileNextDefault(context); }))
      return;
  for (const Point &point : likely)
    if (!begun.contains(point) &&
        tryStart([this, point] { context.evaluator.compile(kernel, point); }))
      begun.insert(point);
}

} // namespace xetune
