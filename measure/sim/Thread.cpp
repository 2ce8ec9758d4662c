// Masks, flags and control flow, as the EU chapter of Intel's Programmer's
// Reference Manual for Alchemist describes them. Each lane has an instruction
// pointer of its own, and is turned on again when the thread gets there.
#include "measure/sim/Thread.h"

#include <xmmintrin.h>

namespace xetune::sim {

bool Barriers::signal(uint32_t thread, uint32_t header) {
  enum Role { Both, Producer, Consumer };
  Barrier &barrier = barriers[header % barriers.size()];
  uint32_t role = header >> 14 & 3;
  barrier.producers += role != Consumer;
  if (role != Producer) {
    ++barrier.consumers;
    barrier.arrived |= uint64_t{1} << thread;
  }
  if (barrier.producers < (header >> 16 & 255) ||
      barrier.consumers < header >> 24)
    return false;
  barrier = {.released = barrier.released | barrier.arrived};
  return true;
}

bool Barriers::pass(uint32_t thread, uint32_t number) {
  uint64_t &released = barriers[number % barriers.size()].released;
  bool mayPass = released >> thread & 1;
  released &= ~(uint64_t{1} << thread);
  return mayPass;
}

void Thread::reset(uint32_t lanes) {
  std::memset(state.data(), kUndefinedByte, kControl);
  std::memset(&state[kControl], 0, state.size() - kControl);
  accumulatorsHigh.fill(-1);
  for (auto *bytes : {&scratch[0], &scratch[1], &privateMemory})
    std::ranges::fill(*bytes, std::byte{kUndefinedByte});
  set(kStatus + 8, lanes);
  at = 0;
  active = allLanes(kMaxLanes);
  parked.clear();
}

std::byte *Thread::registers(const Operand &operand, int64_t bytes) {
  if (operand.kind != Operand::Register ||
      operand.offset + bytes > kAccumulators)
    throw Undefined("an operand is outside the registers");
  return &state[operand.offset];
}

uint32_t Thread::predicate(const Instruction &inst) const {
  uint32_t all = allLanes(inst.lanes);
  if (!inst.isPredicated)
    return all;
  uint32_t bits = get<uint32_t>(inst.flag);
  // Without a size, the group is the instruction's lanes.
  if (inst.predicateGroup == kMaxLanes) {
    bits = bits >> inst.firstLane & all;
    bits = (inst.needsWholeGroup ? bits == all : bits != 0) ? ~0U : 0;
  } else if (inst.predicateGroup > 1) {
    for (int lane = 0; lane < kMaxLanes; lane += inst.predicateGroup) {
      uint32_t group = allLanes(inst.predicateGroup) << lane;
      bool holds = inst.needsWholeGroup ? !(~bits & group) : bits & group;
      bits = holds ? bits | group : bits & ~group;
    }
  }
  return (inst.invertsPredicate ? ~bits : bits) >> inst.firstLane & all;
}

void Thread::setFlags(const Instruction &inst, uint32_t lanes,
                      uint32_t values) {
  set(inst.flag, (get<uint32_t>(inst.flag) & ~(lanes << inst.firstLane)) |
                     (values & lanes) << inst.firstLane);
}

/// Turns lanes off until the thread gets to an instruction.
static void park(Thread &thread, uint32_t lanes, uint32_t at) {
  thread.active &= ~lanes;
  auto *found = std::ranges::find(thread.parked, at, &Thread::Parked::at);
  if (found != thread.parked.end())
    found->lanes |= lanes;
  else if (lanes)
    thread.parked.push_back({at, lanes});
}

static void wake(Thread &thread) {
  auto *found =
      std::ranges::find(thread.parked, thread.at, &Thread::Parked::at);
  if (found != thread.parked.end()) {
    thread.active |= found->lanes;
    thread.parked.erase(found);
  }
}

/// Returns the next instruction.
static uint32_t branch(Thread &thread, const Instruction &inst, size_t end) {
  uint32_t next = thread.at + 1;
  uint32_t holds = thread.predicate(inst);
  if (inst.op == Op::Jmpi)
    return holds & 1 ? inst.jump : next;
  // A branch of one lane takes the whole thread with it.
  uint32_t present = thread.active & thread.dispatched();
  if (inst.lanes > 1)
    present &= allLanes(inst.lanes) << inst.firstLane;
  uint32_t taken =
      present & (inst.lanes == 1 ? -holds : holds << inst.firstLane);
  uint32_t others = present & ~taken;
  auto leave = [&](uint32_t lanes, uint32_t to) {
    park(thread, lanes, to);
    return lanes == present ? inst.jump : next;
  };
  auto enter = [&] {
    if (!taken)
      return next;
    park(thread, others, next);
    return inst.target;
  };
  switch (inst.op) {
  case Op::Goto:
    return inst.target <= thread.at ? enter() : leave(taken, inst.target);
  case Op::If:
    return leave(others, inst.jump);
  case Op::Else:
    park(thread, present, inst.jump);
    return llvm::is_contained(
               llvm::map_range(thread.parked, std::mem_fn(&Thread::Parked::at)),
               next)
               ? next
               : inst.jump;
  case Op::Break:
    return leave(taken, inst.target + 1);
  case Op::Continue:
    return leave(taken, inst.target);
  case Op::Call:
    if (taken)
      std::memcpy(thread.registers(inst.result, 8),
                  std::array{next, taken}.data(), 8);
    return enter();
  case Op::While:
    return enter();
  case Op::Return: {
    std::array<uint32_t, 2> call;
    std::memcpy(&call, thread.registers(inst.sources[0], 8), sizeof(call));
    auto [back, callers] = call;
    if (back >= end)
      throw Undefined("a return goes outside the kernel");
    park(thread, taken, back);
    for (const Thread::Parked &waiting : thread.parked)
      if (waiting.at == back)
        callers &= ~waiting.lanes;
    return callers ? next : back;
  }
  default:
    return present ? next : inst.jump;
  }
}

namespace {
/// Makes the host round, and flush subnormal floats, as cr0 says.
class FloatMode {
public:
  ~FloatMode() { _mm_setcsr(saved); }

  void follow(uint32_t control) {
    if (control == current)
      return;
    current = control;
    constexpr std::array<uint32_t, 4> kRounding = {
        _MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN, _MM_ROUND_TOWARD_ZERO};
    constexpr uint32_t kKeepsSubnormals = 1 << 7, kFlushBothWays = 0x8040;
    _mm_setcsr(_MM_MASK_MASK | kRounding[control >> 4 & 3] |
               (control & kKeepsSubnormals ? 0 : kFlushBothWays));
  }

private:
  uint32_t saved = _mm_getcsr();
  std::optional<uint32_t> current;
};
} // namespace

Thread::Stop Thread::run(const Code &code, int64_t turn) {
  FloatMode mode;
  for (int64_t start = counts.instructions;; ++counts.instructions) {
    if (!parked.empty())
      wake(*this);
    const Instruction &inst = code.instructions[at];
    uint32_t present = active & dispatched();
    uint32_t enabled = inst.ignoresMask
                           ? allLanes(inst.lanes)
                           : present >> inst.firstLane & allLanes(inst.lanes);
    if (inst.op > Op::Return) {
      set(kChannelEnables, present);
      mode.follow(get<uint32_t>(kControl));
      compute(*this, inst, enabled);
      counts.math += inst.op >= Op::Inv;
    } else if (inst.op >= Op::Jmpi) {
      if (counts.instructions - start > turn)
        return Stop::Yielded;
      at = branch(*this, inst, code.instructions.size());
      continue;
    } else if (inst.op == Op::Dpas) {
      mode.follow(get<uint32_t>(kControl));
      if (enabled && enabled != allLanes(inst.lanes))
        throw Undefined("only some lanes reach a dpas");
      if (enabled)
        multiplyMatrices(*this, inst);
    } else if (inst.op == Op::Send && inst.message.kind == Message::End) {
      ++counts.instructions;
      return Stop::Ended;
    } else if (inst.op == Op::Send) {
      if (uint32_t lanes = enabled & predicate(inst))
        send(*this, inst, lanes);
    } else if (inst.op == Op::Wait) {
      const Operand &which = inst.sources[0];
      if (!barriers->pass(number, which.kind == Operand::Register
                                      ? get<uint8_t>(which.offset)
                                      : uint8_t(which.immediate[0])))
        return counts.instructions > start ? Stop::Yielded : Stop::Waiting;
    } else if (inst.op == Op::Unknown) {
      throw Unsupported();
    }
    ++at;
  }
}

} // namespace xetune::sim
