// Makes lane-level code runnable on a CPU. A kernel becomes a function that
// runs one lane up to the next point at which the subgroup must meet, and
// returns which point that is. The collective built-ins due there are plain
// data, which the subgroup carries out for all its lanes at once.
#pragma once

#include "codegen/compiler/Builtins.h"
#include "measure/emulator/Memory.h"

#include <vector>

namespace llvm {
class Function;
} // namespace llvm

namespace xetune {

/// One value for each lane, in a subgroup's frame.
struct Slot {
  /// Of lane 0's value, and from each lane's to the next.
  uint32_t offset, stride;
};

struct Collective {
  Builtin builtin;
  /// A block message has its arguments, then its data unless it is a prefetch.
  /// A dpas has A, B, the accumulator and the result. A shuffle has the value,
  /// the operand that picks a lane, and the result. A barrier ends its phase.
  std::vector<Slot> slots;
  uint32_t place = 0;
  /// Whether a barrier orders global memory as well as SLM.
  bool fencesGlobal = true;
};

/// What is known of an access before the kernel runs.
struct AccessSite {
  uint32_t bytes, alignment, place;
  MemorySpace space;
  AccessKind kind;
  bool mayWrite, readsResult;
};

struct PhasedKernel {
  /// Returning `n` asks for `phases[n - 1]`, and then to be resumed with `n`.
  /// A lane starts from 0, and returns 0 when it is done.
  std::vector<std::vector<Collective>> phases;
  std::vector<AccessSite> accesses;
  uint32_t frameBytes = 0, sharedBytes = 0;
  bool hasBarrier = false, readsAtomics = false;
  /// What a message about each `place` starts with: the user's file and line.
  std::vector<std::string> places = {""};
};

/// What a resumable kernel reads its arguments and its position from.
struct LaneContext {
  const uint64_t *arguments;
  int64_t grid[3], block[3], workgroup[3];
  /// A workgroup's last subgroup may have fewer than 16 lanes.
  int64_t subgroup, lanes;
  /// Called before each of `PhasedKernel::accesses`, which go to global memory
  /// or SLM. Returns the address to use.
  void *(*check)(LaneContext *, uint64_t address, uint32_t access);
};

using ResumableKernel = uint32_t(LaneContext *, std::byte *frame, uint64_t lane,
                                 uint32_t phase);

/// Replaces `kernel` with a `ResumableKernel` of the same name.
PhasedKernel makeResumable(llvm::Function &kernel);

} // namespace xetune
