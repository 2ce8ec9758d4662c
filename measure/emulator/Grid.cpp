#include "measure/emulator/Grid.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

namespace xetune {

void runGrid(const LaunchMemory &launch, const std::set<Dim3> *sample,
             int64_t parts,
             const std::function<WorkgroupRunner()> &makeRunner) {
  const Dim3 &grid = launch.grid;
  std::vector<int64_t> chosen;
  if (sample)
    for (const Dim3 &workgroup : *sample)
      chosen.push_back(numberOf(workgroup, grid));
  std::ranges::sort(chosen);
  int64_t tasks =
      parts * (sample ? std::ssize(chosen) : grid[0] * grid[1] * grid[2]);

  std::mutex making;
  tbb::enumerable_thread_specific<WorkgroupRunner> runners([&] {
    std::lock_guard lock(making);
    return makeRunner();
  });
  auto run = [&](int64_t task) {
    int64_t number = sample ? chosen[task / parts] : task / parts;
    runners.local()(workgroupAt(number, grid), task % parts);
  };
  if (launch.history && launch.history->causality)
    for (int64_t task = 0; task < tasks; ++task)
      run(task);
  else
    tbb::parallel_for(int64_t{0}, tasks, run);
}

} // namespace xetune
