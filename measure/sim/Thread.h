// One hardware thread, which runs one subgroup.
#pragma once

#include "measure/emulator/Memory.h"
#include "measure/sim/Instruction.h"
#include "measure/sim/Survey.h"

#include <cstring>

namespace xetune::sim {

/// The current instruction does something that the simulator cannot.
struct Unsupported {};

/// The barriers of a workgroup. The plain one is number 0.
class Barriers {
public:
  /// `header` is the third word of the message. Returns whether the barrier is
  /// now complete.
  bool signal(uint32_t thread, uint32_t header);
  /// Whether the thread may go on.
  bool pass(uint32_t thread, uint32_t number);

private:
  struct Barrier {
    uint32_t producers = 0, consumers = 0;
    /// One bit for each thread.
    uint64_t arrived = 0, released = 0;
  };
  std::array<Barrier, 32> barriers;
};

struct Thread {
  enum class Stop { Ended, Waiting, Yielded };

  /// Leaves the general registers undefined, and `lanes` turned on.
  void reset(uint32_t lanes);
  /// Runs until it ends or waits, or else to the first branch after `turn`
  /// instructions. Throws `Undefined` or `Unsupported`.
  Stop run(const Code &code, int64_t turn);

  template <typename T>
  T get(int64_t offset) const {
    T value;
    std::memcpy(&value, &state[offset], sizeof(T));
    return value;
  }
  template <typename T>
  void set(int64_t offset, T value) {
    std::memcpy(&state[offset], &value, sizeof(T));
  }
  /// The general registers from an operand on, of which `bytes` are needed.
  std::byte *registers(const Operand &operand, int64_t bytes);
  /// The lanes that the thread was started with, which is sr0.2.
  uint32_t dispatched() const { return get<uint32_t>(kStatus + 8); }
  /// Masks here start at an instruction's first lane.
  uint32_t predicate(const Instruction &inst) const;
  void setFlags(const Instruction &inst, uint32_t lanes, uint32_t values);

  /// Whole vectors are read past the end of an operand, hence the padding.
  alignas(kRegisterBytes) std::array<std::byte, kStateBytes + 256> state;
  /// An accumulator holds 64 bits for each 32-bit integer. These are the rest.
  std::array<int32_t, (kAddresses - kAccumulators) / 4> accumulatorsHigh;

  /// The index of the current instruction.
  uint32_t at = 0;
  /// The lanes that are at it, and those that wait at another.
  uint32_t active = 0;
  struct Parked {
    uint32_t at, lanes;
  };
  llvm::SmallVector<Parked> parked;

  uint32_t number = 0;
  WorkgroupMemory *memory = nullptr;
  Barriers *barriers = nullptr;
  /// Not null in a run that only counts.
  Survey *survey = nullptr;
  /// The arguments and the lanes' ids, which a kernel starts by loading.
  std::vector<std::byte> payload;
  /// For spills and private arrays: two slots of scratch, and a buffer that is
  /// reached by its address.
  std::array<std::vector<std::byte>, 2> scratch;
  /// Intel's compiler fills a power of two of registers, up to eight, even if
  /// it has spilled fewer. So a load may reach this far past a slot's end.
  static constexpr size_t kFillSlack = 3 * kRegisterBytes;
  std::vector<std::byte> privateMemory;
  Counts counts;
  /// Whether the current message has reached `scratch` or `privateMemory`.
  bool isSpilling = false;
};

constexpr uint32_t allLanes(int count) {
  return ~uint32_t{0} >> (kMaxLanes - count);
}

/// Each of these runs an instruction on the lanes of `enabled`.
void compute(Thread &thread, const Instruction &inst, uint32_t enabled);
void multiplyMatrices(Thread &thread, const Instruction &inst);
void send(Thread &thread, const Instruction &inst, uint32_t enabled);

} // namespace xetune::sim
