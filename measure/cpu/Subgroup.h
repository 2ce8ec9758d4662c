// Runs one subgroup at a time, and reports what would be undefined on the GPU.
#pragma once

#include "measure/Buffer.h"
#include "measure/cpu/Phases.h"

#include <array>

namespace xetune {

/// A launch's argument: memory that the kernel may touch.
struct Region {
  std::byte *data;
  int64_t bytes;
  bool writable;
};

class SubgroupRunner : private LaneContext {
public:
  SubgroupRunner(ResumableKernel *code, const PhasedKernel &kernel,
                 const std::vector<Region> &regions);
  SubgroupRunner(const SubgroupRunner &) = delete;
  SubgroupRunner &operator=(const SubgroupRunner &) = delete;

  /// Throws `CandidateError`.
  void run(const std::array<int64_t, 3> &workgroupId, int64_t subgroupId);

private:
  bool covers(uint64_t address, int64_t bytes, bool isWrite) const;
  static void *check(LaneContext *context, void *address, uint32_t bytes,
                     uint32_t alignment, uint32_t isWrite);
  void send(const BlockMessage &message, const std::vector<Slot> &slots);
  [[noreturn]] void fail(const std::string &what) const;

  ResumableKernel *code;
  const PhasedKernel &kernel;
  const std::vector<Region> &regions;
  std::vector<void *> pointers;
  Buffer frameBuffer;
  std::byte *frame;
  /// An exception cannot pass through compiled code, so a bad access is noted
  /// here and goes to `harmless` instead.
  const char *fault = nullptr;
  alignas(128) std::array<std::byte, 128> harmless{};
};

} // namespace xetune
