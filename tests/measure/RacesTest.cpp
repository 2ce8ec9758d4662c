// The record of accesses, against a comparison of every pair of them.
#include "measure/emulator/Races.h"

#include <gmock/gmock.h>

#include <random>

namespace xetune {
namespace {

struct Step {
  uint32_t workgroup, epoch, subgroup;
  AccessKind kind;
  uint64_t address, bytes;
  std::byte value;

  bool touches(uint64_t at) const { return at - address < bytes; }
};

} // namespace

/// Whether the subgroup has stored to a byte before `steps[index]`, since its
/// last barrier; or with `anyInWorkgroup`, whether its workgroup has at all.
static bool followsOwnStore(const std::vector<Step> &steps, size_t index,
                            uint64_t at, bool anyInWorkgroup) {
  const Step &load = steps[index];
  return std::any_of(steps.begin(), steps.begin() + index, [&](const Step &s) {
    return s.kind == AccessKind::Store && s.touches(at) &&
           s.workgroup == load.workgroup &&
           (anyInWorkgroup ||
            (s.epoch == load.epoch && s.subgroup == load.subgroup));
  });
}

static bool anyPairRaces(const std::vector<Step> &steps) {
  using enum AccessKind;
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const Step &b : steps) {
      const Step &a = steps[i];
      bool apart = a.workgroup != b.workgroup;
      if (!apart && (a.epoch != b.epoch || a.subgroup == b.subgroup))
        continue;
      for (uint64_t at = a.address; at < a.address + a.bytes; ++at)
        if (b.touches(at) &&
            (a.kind == Load
                 ? b.kind != Load && !followsOwnStore(steps, i, at, apart)
                 : b.kind == Store && (a.kind == Atomic || a.value != b.value)))
          return true;
    }
  }
  return false;
}

static bool isFound(const std::vector<Step> &steps,
                    const std::vector<uint32_t> &order) {
  LaunchHistory launch(false);
  WorkgroupHistory history(launch);
  for (uint32_t workgroup : order) {
    history.start(workgroup, 3);
    uint32_t epoch = 0;
    for (const Step &step : steps) {
      if (step.workgroup != workgroup)
        continue;
      if (std::exchange(epoch, step.epoch) != step.epoch)
        history.passBarrier(true);
      std::vector<std::byte> value(step.bytes, step.value);
      if (history.record(MemorySpace::Global, step.kind, {step.subgroup},
                         step.address, step.bytes, value.data()))
        return true;
    }
  }
  return false;
}

TEST(Races, TheVerdictIsThatOfAllPairsInEveryOrder) {
  std::mt19937 random(1);
  int racy = 0;
  constexpr int kRounds = 3000;
  for (int round = 0; round < kRounds; ++round) {
    std::vector<Step> steps(2 + random() % 7);
    for (Step &step : steps)
      step = {.workgroup = uint32_t(random() % (1 + round % 3)),
              .epoch = uint32_t(random() % 2),
              .subgroup = uint32_t(random() % 3),
              .kind = AccessKind(random() % 3 ? round % 2 : random() % 3),
              .address = 56 + random() % 16,
              .bytes = 1 + random() % 8,
              .value = std::byte(random() % 5 == 0)};
    std::ranges::stable_sort(steps, {}, &Step::epoch);
    bool expected = anyPairRaces(steps);
    racy += expected;
    std::vector<uint32_t> order = {0, 1, 2};
    do
      ASSERT_EQ(isFound(steps, order), expected) << "in round " << round;
    while (std::ranges::next_permutation(order).found);
  }
  EXPECT_GT(racy, kRounds / 5);
  EXPECT_LT(racy, kRounds * 4 / 5);
}

TEST(Races, ABarrierOrdersOnlyWhatItFences) {
  for (bool fencesGlobal : {false, true}) {
    LaunchHistory launch(false);
    WorkgroupHistory history(launch);
    std::byte value{};
    history.start(0, 2);
    history.record(MemorySpace::Global, AccessKind::Store, {0}, 64, 1, &value);
    history.passBarrier(fencesGlobal);
    EXPECT_EQ(
        !history.record(MemorySpace::Global, AccessKind::Load, {1}, 64, 1, {}),
        fencesGlobal);
  }
}

} // namespace xetune
