// Runs one subgroup at a time, and reports what would be undefined on the GPU.
#pragma once

#include "codegen/Candidate.h"
#include "measure/cpu/Phases.h"
#include "measure/cpu/SharedMemory.h"

namespace xetune {

/// Memory that the kernel may touch.
struct Region {
  std::byte *data;
  int64_t bytes;
  bool writable;
};

/// A launch, ready to run.
struct LoadedLaunch {
  Launch launch;
  const Architecture *architecture;
  PhasedKernel kernel;
  ResumableKernel *code = nullptr;
  std::vector<Region> regions;
  /// A pointer or a scalar's bytes for each argument.
  std::vector<uint64_t> arguments;
};

class SubgroupRunner : private LaneContext {
public:
  SubgroupRunner(const LoadedLaunch &loaded, SharedMemory &slm);
  SubgroupRunner(const SubgroupRunner &) = delete;
  SubgroupRunner &operator=(const SubgroupRunner &) = delete;

  void start(const Dim3 &workgroupId, int64_t subgroupId);
  /// Runs up to the next barrier and returns a number for it, or to the end and
  /// returns 0. Throws `CandidateError`.
  uint32_t advance();
  [[noreturn]] void fail(const std::string &what) const;

private:
  bool covers(uint64_t address, int64_t bytes, bool isWrite) const;
  void *admit(void *address, uint32_t alignment, const char *broken,
              uint32_t at);
  static Check onGlobalAccess, onSharedAccess;
  void send(const BlockMessage &message, const std::vector<Slot> &slots);

  const LoadedLaunch &loaded;
  SharedMemory &slm;
  /// `place` is that of the fault, or else of the latest collective.
  uint32_t phase = 0, place = 0;
  int64_t lane = 0;
  Buffer frameBuffer;
  std::byte *frame;
  /// An exception cannot pass through compiled code, so a bad access is noted
  /// here and goes to `harmless` instead.
  const char *fault = nullptr;
  alignas(128) std::array<std::byte, 128> harmless{};
};

} // namespace xetune
