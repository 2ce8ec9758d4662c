#include "measure/cpu/Workgroup.h"

#include "measure/emulator/Grid.h"
#include "space/Layout.h"

#include <deque>
#include <utility>

namespace xetune {
namespace {

/// Subgroups that take turns on one core, from barrier to barrier.
class Team {
public:
  Team(const LoadedLaunch &loaded, const LaunchMemory &launch, int64_t size)
      : kernel(loaded.kernel), memory(launch) {
    while (std::ssize(subgroups) < size)
      subgroups.emplace_back(loaded, memory);
  }

  void run(const Dim3 &workgroup, int64_t firstSubgroup) {
    memory.start(workgroup);
    for (SubgroupRunner &subgroup : subgroups)
      subgroup.start(workgroup, firstSubgroup++);
    // The subgroups meet at both parts of a split barrier, which orders
    // nothing.
    bool hasArrived = false;
    while (true) {
      uint32_t barrier = subgroups.front().advance();
      for (size_t i = 1; i < subgroups.size(); ++i)
        if (subgroups[i].advance() != barrier)
          subgroups[i].fail("only some subgroups reach a barrier");
      const Collective *last =
          barrier ? &kernel.phases[barrier - 1].back() : nullptr;
      auto part = last ? std::get<Barrier>(last->builtin).part : Barrier::Whole;
      if (std::exchange(hasArrived, part == Barrier::Arrive) !=
          (part == Barrier::Wait))
        subgroups.front().fail(
            "the two parts of a split barrier do not alternate");
      if (!last)
        return;
      if (part == Barrier::Whole)
        memory.passBarrier(last->fencesGlobal);
    }
  }

private:
  const PhasedKernel &kernel;
  WorkgroupMemory memory;
  std::deque<SubgroupRunner> subgroups;
};

} // namespace

void runWorkgroups(const LoadedLaunch &loaded, const std::set<Dim3> *sample) {
  const Dim3 &block = loaded.launch.block;
  LaunchHistory history(loaded.kernel.readsAtomics);
  LaunchMemory launch{.architecture = *loaded.architecture,
                      .regions = loaded.regions,
                      .grid = loaded.launch.workgroups(),
                      .subgroups =
                          ceilDiv(block[0] * block[1] * block[2], kLanes),
                      .sharedBytes = loaded.kernel.sharedBytes,
                      .history = loaded.findsRaces ? &history : nullptr};

  // Subgroups that share nothing, not even a history, are tasks of their own.
  bool cooperate =
      loaded.kernel.hasBarrier || launch.sharedBytes > 0 || loaded.findsRaces;
  int64_t teamSize = cooperate ? launch.subgroups : 1;
  runGrid(launch, sample, launch.subgroups / teamSize, [&] {
    return std::bind_front(&Team::run,
                           std::make_shared<Team>(loaded, launch, teamSize));
  });
}

} // namespace xetune
