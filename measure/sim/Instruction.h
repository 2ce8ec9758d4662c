// Xe machine code, in the form that the simulator runs.
#pragma once

#include "space/Target.h"

#include <array>
#include <string_view>

namespace xetune::sim {

/// The most lanes that one instruction has.
constexpr int kMaxLanes = 32;

/// Where each register file starts in a thread's state. The general registers
/// come first.
enum StateOffset : int32_t {
  /// Room for the registers of a message that lists them.
  kGathered = 256 * kRegisterBytes,
  kAccumulators = kGathered + 32 * kRegisterBytes,
  kAddresses = kAccumulators + 16 * kRegisterBytes,
  kScalars = kAddresses + kRegisterBytes,
  kFlags = kScalars + kRegisterBytes,
  kControl = kFlags + kRegisterBytes,
  kStatus = kControl + kRegisterBytes,
  kChannelEnables = kStatus + kRegisterBytes,
  /// Registers that only say where and when a thread runs. They read as zero.
  kPlacement = kChannelEnables + kRegisterBytes,
  kStateBytes = kPlacement + kRegisterBytes
};

/// Integers come first, each unsigned one before the signed one of its size.
/// Those below a byte, like TF32, are for dpas alone.
enum class Type : uint8_t {
  // clang-format off
  UB, B, UW, W, UD, D, UQ, Q, HF, BF, F, DF, BF8, HF8, TF32, U4, S4, U2, S2
  // clang-format on
};

constexpr bool isInteger(Type type) { return type <= Type::Q; }
constexpr bool isSigned(Type type) { return int(type) % 2 == 1; }
constexpr int sizeOf(Type type) {
  constexpr std::array<uint8_t, 19> kSizes = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2,
                                              4, 8, 1, 1, 4, 1, 1, 1, 1};
  return kSizes[size_t(type)];
}

struct Operand {
  enum Kind : uint8_t {
    Null,
    Register,
    Immediate,
    /// An address register says where the region starts.
    Indirect,
    /// Each row of the region has an address register of its own.
    IndirectRows
  } kind = Null;
  Type type = Type::UD;
  bool negate = false, absolute = false, invert = false;
  /// Lane i has element (i / width) * vertical + (i % width) * horizontal.
  uint8_t vertical = 0, width = kMaxLanes, horizontal = 0;
  /// In a thread's state: the first element, or the address register.
  int32_t offset = 0;
  /// What is added to an address register.
  int32_t displacement = 0;
  std::array<std::byte, 16> immediate{};

  int elementOf(int lane) const {
    return width == kMaxLanes
               ? lane * horizontal
               : lane / width * vertical + lane % width * horizontal;
  }
  bool isScalar() const { return width == kMaxLanes && horizontal == 0; }
  bool isDense() const { return width == kMaxLanes && horizontal == 1; }
  bool isAccumulator() const {
    return kind == Register && offset >= kAccumulators && offset < kAddresses;
  }
};

enum class Op : uint8_t {
  // clang-format off
  Unknown, Nop, Wait, Send, Dpas,
  Jmpi, Goto, Join, If, Else, While, Break, Continue, Call, Return,
  /// A move or a predicated select that changes no bit.
  Copy,
  Mov, Sel, Csel, Cmp, Add, Add3, Mul, Mad, Mac,
  Mach, Macl, Addc, Subb, Avg, Dp4a, Quotient, Remainder,
  Not, And, Or, Xor, Bfn, Shl, Shr, Asr, Rol, Ror,
  Bfe, Bfi1, Bfi2, Bfrev, Cbit, Fbh, Fbl, Lzd,
  Frc, Rndd, Rnde, Rndu, Rndz, Madm,
  Inv, Log, Exp, Sqrt, Rsqrt, Sin, Cos, Tanh, Sigm, Pow, Fdiv, Invm, Rsqtm
  // clang-format on
};

enum class Condition : uint8_t {
  // clang-format off
  None, Eq, Ne, Gt, Ge, Lt, Le, Overflow, Unordered, EarlyOut
  // clang-format on
};

enum class AtomicOp : uint8_t {
  // clang-format off
  Load, Increment, Decrement, Store, Add, Sub, SignedMin, SignedMax, Min, Max,
  And, Or, Xor, FloatAdd, FloatSub, FloatMin, FloatMax, Exchange, FloatExchange
  // clang-format on
};

/// What a send does.
struct Message {
  enum Kind : uint8_t { Load, Store, Atomic, Fence, Signal, End } kind = Fence;
  enum Surface : uint8_t { Global, Shared, Payload, Scratch } surface = Global;
  AtomicOp atomic = AtomicOp::Load;
  bool isBlock = false, transposes = false, transforms = false;
  /// An element's size in memory, and in a register.
  uint8_t memoryBytes = 4, registerBytes = 4;
  /// 0 if the offset is the whole address.
  uint8_t addressBytes = 8;
  /// The elements at each address.
  uint8_t count = 1;
  /// In registers.
  uint8_t addressLength = 0, dataLength = 0, resultLength = 0;
  /// On Xe3, a message's registers may lie anywhere. The scalar register then
  /// lists their numbers, from this offset in a thread's state.
  int32_t list = 0;
  /// What is added to each address, or to a block's column; and to its row.
  int32_t offset = 0, rowOffset = 0;
};

struct Instruction {
  Op op = Op::Unknown;
  uint8_t lanes = 1, firstLane = 0, sourceCount = 0;
  /// Whether it also runs on the lanes that control flow has turned off.
  bool ignoresMask = false;
  bool isPredicated = false, invertsPredicate = false;
  /// A predicate may hold for a group of lanes if any or all of their bits do.
  uint8_t predicateGroup = 1;
  bool needsWholeGroup = false;
  bool saturates = false;
  Condition condition = Condition::None;
  /// The flag that the predicate reads and the condition writes.
  int32_t flag = kFlags;
  /// The type to compute in: Q, UQ, F or DF.
  Type domain = Type::Q;
  /// The truth table of bfn, or the rows of dpas.
  uint8_t function = 0;
  /// Where to go if no lane is left, and where the lanes that branch go.
  uint32_t jump = 0, target = 0;
  Operand result;
  std::array<Operand, 3> sources;
  Message message;
};

struct Code {
  /// The last one is always unknown, so that no thread runs off the end.
  std::vector<Instruction> instructions;
  /// Each one's offset in the binary, and its text.
  std::vector<uint32_t> offsets;
  std::vector<std::string> texts;

  /// Names an instruction, for a message.
  std::string describe(size_t index) const;
};

/// Reads one kernel as Intel's disassembler prints it. A line that cannot be
/// run becomes `Op::Unknown`, which matters only if a thread gets there.
Code parseAssembly(std::string_view assembly);

/// Reads the disassembler's comment on a send, such as "wr:2+0, rd:1;
/// load.ugm.d32.a64". Returns false for a message that cannot be run.
bool parseMessage(std::string_view comment, uint32_t descriptor,
                  Message &message);

} // namespace xetune::sim
