// Loads, stores and atomics, as LSC_UNTYPED.md in Intel's compiler describes
// them. `WorkgroupMemory` checks each access.
#include "measure/sim/Thread.h"

#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cmath>

namespace xetune::sim {
namespace {

/// Some bytes of memory that an instruction reaches.
struct Place {
  std::byte *data;
  /// Nothing for memory that is the thread's own.
  std::optional<MemorySpace> space;
};

} // namespace

static Place locate(Thread &thread, const Instruction &inst, uint64_t address,
                    int64_t bytes) {
  const Message &message = inst.message;
  auto inside = [&](std::vector<std::byte> &own, uint64_t offset) {
    return offset < own.size() && offset + bytes <= own.size() ? &own[offset]
                                                               : nullptr;
  };
  if (message.surface == Message::Payload ||
      message.surface == Message::Scratch) {
    // The first slot of scratch has the surface state that r0 names, which is
    // 0.
    const Operand &state = inst.sources[2];
    thread.isSpilling = message.surface == Message::Scratch;
    bool isSecond = state.kind == Operand::Register &&
                    thread.get<uint32_t>(state.offset) >> 6 != 0;
    if (thread.isSpilling && message.kind != Message::Load)
      bytes += Thread::kFillSlack;
    if (std::byte *data = inside(message.surface == Message::Payload
                                     ? thread.payload
                                     : thread.scratch[isSecond],
                                 address))
      return {data};
    throw Undefined("an access is outside the thread's payload or scratch");
  }
  if (std::byte *data = inside(
          thread.privateMemory,
          address - reinterpret_cast<uint64_t>(thread.privateMemory.data()))) {
    thread.isSpilling = true;
    return {data};
  }

  bool isShared = message.surface == Message::Shared;
  MemorySpace space = isShared ? MemorySpace::Shared : MemorySpace::Global;
  // Intel's compiler marks a pointer to SLM in its top four bits, so that none
  // is null. See VALID_LOCAL_HIGH_BITS there.
  if (isShared)
    address &= 0x0FFFFFFF;
  if (!isShared && message.kind != Message::Store)
    thread.counts.loadBytes += bytes;
  bool writes =
      message.kind == Message::Store ||
      (message.kind == Message::Atomic && message.atomic != AtomicOp::Load);
  if (!isShared && writes)
    thread.counts.storeBytes += bytes;
  if (isShared)
    thread.counts.l1Bytes += bytes;
  else if (thread.survey && Survey::isTensor(address))
    return {thread.survey->reach(address, bytes, writes)};
  // One element alone may lie anywhere.
  bool mustAlign = message.count > 1 || message.transposes ||
                   message.kind == Message::Atomic;
  return {thread.memory->locate(space, address, bytes,
                                mustAlign ? message.memoryBytes : 1, writes),
          space};
}

static void move(Thread &thread, const Instruction &inst, uint64_t address,
                 int64_t bytes, std::byte *values) {
  bool isStore = inst.message.kind == Message::Store;
  Place place = locate(thread, inst, address, bytes);
  if (place.space)
    thread.memory->note(*place.space,
                        isStore ? AccessKind::Store : AccessKind::Load,
                        {thread.number}, place.data, bytes, values);
  std::memcpy(isStore ? place.data : values, isStore ? values : place.data,
              bytes);
}

using Addresses = std::array<uint64_t, kMaxLanes>;

static Addresses addressesOf(Thread &thread, const Instruction &inst) {
  const Message &message = inst.message;
  thread.registers(inst.sources[0], int64_t{inst.lanes} * message.addressBytes);
  Addresses addresses;
  for (int64_t lane = 0, at = inst.sources[0].offset; lane < inst.lanes; ++lane)
    addresses[lane] =
        message.addressBytes == 8
            ? thread.get<uint64_t>(at + lane * 8) + message.offset
            : thread.get<uint32_t>(at + lane * 4) + uint32_t(message.offset);
  return addresses;
}

/// A lane's elements are consecutive in memory, and `stride` apart in
/// registers. Lanes whose addresses follow each other make one access.
template <typename InMemory, typename InRegister>
static void moveScattered(Thread &thread, const Instruction &inst,
                          uint32_t enabled, std::byte *registers,
                          size_t stride) {
  Addresses addresses = addressesOf(thread, inst);
  bool isStore = inst.message.kind == Message::Store;
  size_t count = inst.message.count, laneBytes = count * sizeof(InMemory);
  std::array<InMemory, size_t{kMaxLanes} * 8> staged;
  auto forElements = [&](const auto &visit) {
    for (size_t element = 0; element < count; ++element)
      for (uint32_t rest = enabled; rest; rest &= rest - 1) {
        size_t lane = std::countr_zero(rest);
        visit(staged[lane * count + element],
              registers + element * stride + lane * sizeof(InRegister));
      }
  };
  if (isStore)
    forElements([](InMemory &value, std::byte *own) {
      std::memcpy(&value, own, sizeof(value));
    });
  for (uint64_t rest = enabled; rest;) {
    size_t first = std::countr_zero(rest), end = first + 1;
    while ((rest >> end & 1) &&
           addresses[end] == addresses[end - 1] + laneBytes)
      ++end;
    move(thread, inst, addresses[first], (end - first) * laneBytes,
         reinterpret_cast<std::byte *>(&staged[first * count]));
    rest = rest >> end << end;
  }
  if (!isStore)
    forElements([](InRegister value, std::byte *own) {
      std::memcpy(own, &value, sizeof(value));
    });
}

static void loadOrStore(Thread &thread, const Instruction &inst,
                        uint32_t enabled) {
  const Message &message = inst.message;
  bool isStore = message.kind == Message::Store;
  const Operand &data = isStore ? inst.sources[1] : inst.result;
  if (data.kind == Operand::Null) // A prefetch, which cannot fault.
    return;
  if (message.addressBytes == 0) {
    // Each lane spills its own word of every register.
    std::byte *words = thread.registers(data, int64_t{message.count} * 4);
    if (enabled == allLanes(inst.lanes))
      return move(thread, inst, message.offset, int64_t{message.count} * 4,
                  words);
    for (int64_t word = 0; word < message.count; ++word)
      if (enabled >> word % inst.lanes & 1)
        move(thread, inst, message.offset + word * 4, 4, words + word * 4);
    return;
  }
  if (message.transposes) {
    int64_t bytes = int64_t{message.count} * message.memoryBytes;
    return move(thread, inst, addressesOf(thread, inst)[0], bytes,
                thread.registers(data, bytes));
  }
  int64_t stride = (isStore ? message.dataLength : message.resultLength) /
                   message.count * kRegisterBytes;
  auto *function =
      message.memoryBytes == 8   ? moveScattered<uint64_t, uint64_t>
      : message.memoryBytes == 4 ? moveScattered<uint32_t, uint32_t>
      : message.memoryBytes == 2 ? moveScattered<uint16_t, uint32_t>
                                 : moveScattered<uint8_t, uint32_t>;
  if (message.registerBytes < 4 ||
      stride < int64_t{inst.lanes} * message.registerBytes)
    throw Unsupported();
  function(thread, inst, enabled,
           thread.registers(data, stride * message.count), stride);
}

template <typename Float, typename Bits>
static uint64_t updateFloat(AtomicOp op, Bits old, Bits first, Bits second) {
  auto x = double(std::bit_cast<Float>(old));
  auto y = double(std::bit_cast<Float>(first));
  if (op == AtomicOp::FloatExchange)
    return x == y ? second : old;
  return std::bit_cast<Bits>(Float(op == AtomicOp::FloatAdd   ? x + y
                                   : op == AtomicOp::FloatSub ? x - y
                                   : op == AtomicOp::FloatMin
                                       ? std::fmin(x, y)
                                       : std::fmax(x, y)));
}

static uint64_t update(AtomicOp op, int bytes, uint64_t old, uint64_t first,
                       uint64_t second) {
  using enum AtomicOp;
  bool isBelow =
      llvm::SignExtend64(old, bytes * 8) < llvm::SignExtend64(first, bytes * 8);
  switch (op) {
  case Load:
    return old;
  case Increment:
    return old + 1;
  case Decrement:
    return old - 1;
  case Store:
    return first;
  case Add:
    return old + first;
  case Sub:
    return old - first;
  case SignedMin:
    return isBelow ? old : first;
  case SignedMax:
    return isBelow ? first : old;
  case Min:
    return std::min(old, first);
  case Max:
    return std::max(old, first);
  case And:
    return old & first;
  case Or:
    return old | first;
  case Xor:
    return old ^ first;
  case Exchange:
    return old == first ? second : old;
  default:
    return bytes == 8 ? updateFloat<double, uint64_t>(op, old, first, second)
           : bytes == 4
               ? updateFloat<float, uint32_t>(op, old, first, second)
               : updateFloat<_Float16, uint16_t>(op, old, first, second);
  }
}

static void updateAtomically(Thread &thread, const Instruction &inst,
                             uint32_t enabled) {
  static std::mutex atomicity;
  const Message &message = inst.message;
  AtomicOp op = message.atomic;
  int operands = op >= AtomicOp::Exchange ? 2 : op >= AtomicOp::Store;
  int64_t all = int64_t{inst.lanes} * message.registerBytes;
  int64_t stride = operands == 2 ? message.dataLength / 2 * kRegisterBytes : 0;
  const std::byte *given =
      operands ? thread.registers(inst.sources[1], stride + all) : nullptr;
  bool returns = inst.result.kind != Operand::Null;
  Addresses addresses = addressesOf(thread, inst);
  for (int64_t lane = 0; lane < inst.lanes; ++lane) {
    if (!(enabled >> lane & 1))
      continue;
    Place place = locate(thread, inst, addresses[lane], message.memoryBytes);
    if (place.space) {
      thread.memory->note(*place.space,
                          op == AtomicOp::Load || operands == 2
                              ? AccessKind::Compare
                              : AccessKind::Atomic,
                          {thread.number}, place.data, message.memoryBytes);
      thread.memory->passAtomic({thread.number}, place.data, returns);
    }
    std::array<uint64_t, 2> values{};
    for (int i = 0; i < operands; ++i)
      std::memcpy(&values[i], given + i * stride + lane * message.registerBytes,
                  message.memoryBytes);
    uint64_t old = 0;
    std::lock_guard lock(atomicity);
    std::memcpy(&old, place.data, message.memoryBytes);
    if (uint64_t next =
            update(op, message.memoryBytes, old, values[0], values[1]);
        next != old)
      std::memcpy(place.data, &next, message.memoryBytes);
    if (returns)
      std::memcpy(thread.registers(inst.result, all) +
                      lane * message.registerBytes,
                  &old, message.registerBytes);
  }
}

/// Element (y, x) of a block goes to `(y / group) * rowStride + y % group + x *
/// columnStride`.
template <typename Element>
static void arrange(const std::byte *rows, int64_t pitch,
                    const BlockMessage &block, int64_t group, int64_t rowStride,
                    int64_t columnStride, std::byte *to) {
  for (int64_t y = 0, width = block.width; y < block.height; ++y) {
    std::byte *row = to + (y / group * rowStride + y % group) * sizeof(Element);
    for (int64_t x = 0; x < width; ++x)
      std::memcpy(row + x * columnStride * sizeof(Element),
                  rows + y * pitch + x * sizeof(Element), sizeof(Element));
  }
}

static void moveBlocks(Thread &thread, const Instruction &inst) {
  const Message &message = inst.message;
  // The sizes in the header are one less than they are.
  struct Header {
    uint64_t base;
    uint32_t width, height, pitch, x, y;
    uint8_t blockWidth, blockHeight, count;
  } header;
  std::memcpy(&header, thread.registers(inst.sources[0], sizeof(header)),
              sizeof(header));
  BlockArguments at{.base = header.base,
                    .width = int32_t(header.width + 1),
                    .height = int32_t(header.height + 1),
                    .pitch = int32_t(header.pitch + 1),
                    .x = int32_t(header.x + message.offset),
                    .y = int32_t(header.y + message.rowOffset)};
  bool isStore = message.kind == Message::Store;
  const Operand &data = isStore ? inst.sources[1] : inst.result;
  int64_t bytes = message.memoryBytes;
  BlockMessage block{.op = isStore                      ? BlockOp::Write
                           : data.kind == Operand::Null ? BlockOp::Prefetch
                           : message.transposes         ? BlockOp::ReadTranspose
                           : message.transforms         ? BlockOp::ReadTransform
                                                        : BlockOp::Read,
                     .bits = bytes * 8,
                     .height = header.blockHeight + 1,
                     .width = header.blockWidth + 1,
                     .count = (header.count & 15) + 1};
  if (!thread.survey)
    thread.memory->admit(block, at);
  if (block.op == BlockOp::Prefetch)
    return;
  constexpr int64_t kMostRows = 32;
  if (block.height > kMostRows ||
      block.width * block.count * bytes > kRegisterBytes ||
      (message.transforms && bytes > 2))
    throw Undefined("no block message has this shape");

  // In registers, rows are padded to a power of two, and blocks to a register.
  int64_t group = message.transforms ? 4 / bytes : 1;
  auto rowLength = int64_t(
      std::bit_ceil(uint64_t(message.transposes ? block.height : block.width)));
  int64_t rows =
      message.transposes ? block.width : llvm::alignTo(block.height, group);
  int64_t blockBytes = llvm::alignTo(rowLength * rows * bytes, kRegisterBytes);
  std::byte *registers = thread.registers(data, blockBytes * block.count);
  int64_t &moved = isStore ? thread.counts.storeBytes : thread.counts.loadBytes;
  if (!isStore)
    std::memset(registers, 0, blockBytes * block.count);
  if (thread.survey) {
    moved += thread.survey->reachBlocks(block, at);
    return;
  }
  for (int64_t i = 0; i < block.count; ++i, registers += blockBytes) {
    if (block.op == BlockOp::Read || isStore) {
      moved += thread.memory->moveBlock(block, at, i, {thread.number},
                                        registers, rowLength * bytes);
      continue;
    }
    std::array<std::byte, kMostRows * kRegisterBytes> dense;
    int64_t pitch = at.pitch;
    const std::byte *source = thread.memory->viewBlock(block, at, i);
    if (source) {
      moved += block.height * block.width * bytes;
    } else {
      dense = {};
      source = dense.data();
      pitch = kRegisterBytes;
      moved += thread.memory->moveBlock(block, at, i, {thread.number},
                                        dense.data(), pitch);
    }
    auto *function = bytes == 8   ? arrange<uint64_t>
                     : bytes == 4 ? arrange<uint32_t>
                     : bytes == 2 ? arrange<uint16_t>
                                  : arrange<uint8_t>;
    function(source, pitch, block, group,
             message.transposes ? 1 : rowLength * group,
             message.transposes ? rowLength : group, registers);
  }
}

static void count(Thread &thread, const Instruction &inst) {
  Counts &counts = thread.counts;
  if (thread.isSpilling) {
    ++counts.spills;
  } else if (inst.message.kind != Message::Load) {
    ++counts.stores;
  } else if (inst.result.kind == Operand::Null) {
    ++counts.prefetches;
  } else {
    ++counts.loads;
    if (thread.survey && inst.message.surface == Message::Global)
      thread.survey->noteLoad(thread.at);
  }
}

void send(Thread &thread, const Instruction &inst, uint32_t enabled) {
  const Message &message = inst.message;
  thread.isSpilling = false;
  if (thread.survey)
    thread.survey->startMessage();
  for (int i = 0;
       message.list && i < message.addressLength + message.dataLength; ++i)
    std::memcpy(
        &thread.state[kGathered + i * kRegisterBytes],
        &thread.state[thread.get<uint8_t>(message.list + i) * kRegisterBytes],
        kRegisterBytes);
  if (message.kind == Message::Signal) {
    thread.registers(inst.sources[0], 12);
    if (thread.barriers->signal(
            thread.number, thread.get<uint32_t>(inst.sources[0].offset + 8)))
      thread.memory->passBarrier(/*fencesGlobal=*/true);
  } else if (message.kind == Message::Atomic) {
    updateAtomically(thread, inst, enabled);
  } else if (message.isBlock) {
    moveBlocks(thread, inst);
  } else if (message.kind != Message::Fence) {
    loadOrStore(thread, inst, enabled);
  }
  if (message.kind <= Message::Atomic)
    count(thread, inst);
}

} // namespace xetune::sim
