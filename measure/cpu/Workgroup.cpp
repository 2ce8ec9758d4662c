#include "measure/cpu/Workgroup.h"

#include "space/Layout.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <deque>

namespace xetune {
namespace {

/// Subgroups that take turns on one core, from barrier to barrier.
class Team {
public:
  Team(const LoadedLaunch &loaded, int64_t size)
      : slm(loaded.kernel.sharedBytes) {
    while (std::ssize(subgroups) < size)
      subgroups.emplace_back(loaded, slm);
  }

  void run(const Dim3 &workgroup, int64_t firstSubgroup) {
    slm.startWorkgroup();
    for (SubgroupRunner &subgroup : subgroups)
      subgroup.start(workgroup, firstSubgroup++);
    for (uint32_t barrier = 1; barrier != 0; slm.passBarrier()) {
      barrier = subgroups.front().advance();
      for (size_t i = 1; i < subgroups.size(); ++i)
        if (subgroups[i].advance() != barrier)
          subgroups[i].fail("only some subgroups reach a barrier");
    }
  }

private:
  SharedMemory slm;
  std::deque<SubgroupRunner> subgroups;
};

} // namespace

void runWorkgroups(const LoadedLaunch &loaded, const std::set<Dim3> *sample) {
  std::vector<Dim3> chosen;
  if (sample)
    chosen.assign(sample->begin(), sample->end());
  const Dim3 &grid = loaded.launch.grid;
  const Dim3 &block = loaded.launch.block;
  int64_t workgroups =
      sample ? std::ssize(chosen) : grid[0] * grid[1] * grid[2];
  int64_t subgroups = ceilDiv(block[0] * block[1] * block[2], kLanes);

  // Subgroups that share nothing are tasks of their own.
  bool cooperate = loaded.kernel.hasBarrier || loaded.kernel.sharedBytes > 0;
  int64_t teamSize = cooperate ? subgroups : 1;
  int64_t perWorkgroup = subgroups / teamSize;
  tbb::enumerable_thread_specific<Team> teams(std::cref(loaded), teamSize);
  tbb::parallel_for(int64_t{0}, workgroups * perWorkgroup, [&](int64_t task) {
    int64_t id = task / perWorkgroup;
    teams.local().run(sample ? chosen[id]
                             : Dim3{id % grid[0], id / grid[0] % grid[1],
                                    id / grid[0] / grid[1]},
                      task % perWorkgroup);
  });
}

} // namespace xetune
