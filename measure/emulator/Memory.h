// A workgroup's view of memory, for the devices that emulate a GPU. It refuses
// what would be undefined on one.
#pragma once

#include "measure/emulator/LazyBytes.h"
#include "measure/emulator/Races.h"
#include "space/Target.h"

#include <stdexcept>

namespace xetune {

using Dim3 = std::array<int64_t, 3>;

/// What stands for an undefined value. Every float made of it is a NaN.
constexpr int kUndefinedByte = 0xFF;

/// A kernel has done what is undefined on the GPU.
struct Undefined : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Fails the candidate, and says where.
[[noreturn]] void failUndefined(const std::string &place, const Dim3 &workgroup,
                                int64_t subgroup, const std::string &what);

/// Memory that the kernel may touch.
struct Region {
  std::byte *data;
  int64_t bytes;
  bool writable;
  std::string name = "a buffer";
  /// What holds `data`, if some of that may not be made yet.
  const LazyBytes *lazy = nullptr;

  bool covers(uint64_t address, int64_t count, bool mayWrite) const {
    auto offset = int64_t(address - reinterpret_cast<uint64_t>(data));
    return offset >= 0 && offset <= bytes - count && (!mayWrite || writable);
  }
  /// For an access to `count` bytes.
  std::byte *at(uint64_t address, int64_t count) const {
    auto offset = int64_t(address - reinterpret_cast<uint64_t>(data));
    if (lazy)
      lazy->need(offset, count);
    return data + offset;
  }
};

/// What the workgroups of a launch share.
struct LaunchMemory {
  const Architecture &architecture;
  const std::vector<Region> &regions;
  Dim3 grid;
  int64_t subgroups, sharedBytes;
  /// Null in a run that is timed, which does not look for races.
  LaunchHistory *history;
  /// The extension for block I/O asks more of a matrix than the hardware does.
  /// Machine code that was written by hand, as oneDNN's is, has matrices that
  /// are narrower than 64 bytes, wider than their pitch, or larger than their
  /// tensor.
  bool isHandWritten = false;
};

/// A matrix in memory, and a place in it. `width` and `pitch` are in bytes.
struct BlockArguments {
  uint64_t base;
  int32_t width, height, pitch, unused, x, y;
};

/// Every member throws `Undefined`. An address in SLM is an offset.
class WorkgroupMemory {
public:
  explicit WorkgroupMemory(const LaunchMemory &launch);

  void start(const Dim3 &workgroup);
  /// Every barrier fences SLM.
  void passBarrier(bool fencesGlobal);
  bool findsRaces() const { return history.has_value(); }

  /// Where on the host an access goes. `alignment` is a power of two.
  std::byte *locate(MemorySpace space, uint64_t address, int64_t bytes,
                    uint64_t alignment, bool mayWrite) {
    if (space == MemorySpace::Global && (address & (alignment - 1)) == 0 &&
        region && region->covers(address, bytes, mayWrite))
      return region->at(address, bytes);
    return search(space, address, bytes, alignment, mayWrite);
  }
  /// Checks the access that was located last for races. `stored` is the value
  /// of a store.
  void note(MemorySpace space, AccessKind kind, Actor actor,
            const std::byte *at, int64_t bytes,
            const std::byte *stored = nullptr) {
    if (history && (space == MemorySpace::Shared || region->writable))
      record(space, kind, actor, at, bytes, stored);
  }
  /// Follows the `note` of an atomic.
  void passAtomic(Actor actor, const std::byte *at, bool readsResult);

  /// Checks the rules of block I/O, before any of a message's blocks moves.
  void admit(const BlockMessage &message, const BlockArguments &at);
  /// Block `index` in place, if it lies wholly in the matrix and its reader
  /// need not be recorded.
  const std::byte *viewBlock(const BlockMessage &message,
                             const BlockArguments &at, int64_t index) const;
  /// Copies block `index` to or from rows that are `stride` bytes apart. What
  /// lies outside the matrix is left as it is on both sides. Returns the bytes
  /// that it has copied.
  int64_t moveBlock(const BlockMessage &message, const BlockArguments &at,
                    int64_t index, Actor actor, std::byte *rows,
                    int64_t stride);

private:
  std::byte *search(MemorySpace space, uint64_t address, int64_t bytes,
                    uint64_t alignment, bool mayWrite);
  bool findRegion(uint64_t address, int64_t bytes, bool mayWrite);
  void record(MemorySpace space, AccessKind kind, Actor actor,
              const std::byte *at, int64_t bytes, const std::byte *stored);

  LaunchMemory launch;
  struct alignas(LineHistory::kBytes) SharedLine {
    std::array<std::byte, LineHistory::kBytes> bytes;
  };
  std::vector<SharedLine> shared;
  std::optional<WorkgroupHistory> history;
  /// That of the latest access to global memory.
  const Region *region = nullptr;
};

} // namespace xetune
