// Runs one subgroup at a time, and reports what would be undefined on the GPU.
#pragma once

#include "codegen/Candidate.h"
#include "measure/Buffer.h"
#include "measure/cpu/Phases.h"

namespace xetune {

/// A launch, ready to run.
struct LoadedLaunch {
  Launch launch;
  const Architecture *architecture;
  PhasedKernel kernel;
  ResumableKernel *code = nullptr;
  std::vector<Region> regions;
  /// A pointer or a scalar's bytes for each argument.
  std::vector<uint64_t> arguments;
  bool findsRaces = false;
};

class SubgroupRunner : private LaneContext {
public:
  SubgroupRunner(const LoadedLaunch &loaded, WorkgroupMemory &memory);
  SubgroupRunner(const SubgroupRunner &) = delete;
  SubgroupRunner &operator=(const SubgroupRunner &) = delete;

  void start(const Dim3 &workgroupId, int64_t subgroupId);
  /// Runs up to the next barrier and returns a number for it, or to the end and
  /// returns 0. Throws `CandidateError`.
  uint32_t advance();
  [[noreturn]] void fail(const std::string &what) const;

private:
  static void *onAccess(LaneContext *context, uint64_t address, uint32_t index);
  void *admit(uint64_t address, const AccessSite &site);
  void finishStore();
  uint32_t runLane();
  Actor actor() const { return {uint32_t(subgroup), uint8_t(lane)}; }
  void send(const BlockMessage &message, const std::vector<Slot> &slots);

  const LoadedLaunch &loaded;
  WorkgroupMemory &memory;
  /// `place` is that of the latest access or collective.
  uint32_t phase = 0, place = 0;
  int64_t lane = 0;
  Buffer frameBuffer;
  std::byte *frame;
  /// An exception cannot pass through compiled code, so a bad access is noted
  /// here and goes to `staged` instead.
  std::optional<std::string> fault;
  /// So does a store, until its value has been checked for races.
  Buffer stagingBuffer;
  std::byte *staged;
  const AccessSite *stagedStore = nullptr;
  std::byte *storeTarget = nullptr;
};

} // namespace xetune
