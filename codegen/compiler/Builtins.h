// The OpenCL built-ins that a kernel may call, told apart by their names.
#pragma once

#include "space/BlockIo.h"
#include "space/ElementType.h"

#include <array>
#include <map>
#include <variant>

namespace xetune {

enum class WorkItemQuery {
  GroupId,
  GroupCount,
  LocalId,
  LocalSize,
  GlobalId,
  SubgroupId,
  SubgroupCount,
  LaneId,
  LaneCount
};

/// Gives each lane the value of another, which its operand picks.
struct LaneShuffle {
  enum Kind { Index, Xor, Up, Down } kind;
};

/// Holds each subgroup until all of its workgroup have arrived. A split barrier
/// is two calls, between which a subgroup goes on working.
struct Barrier {
  enum Part { Whole, Arrive, Wait } part = Whole;
};

/// A fence or a scattered prefetch, which changes no value.
struct MemoryHint {};

/// A dpas of `rows` x 16 results.
struct MatrixMad {
  ElementType type;
  int64_t rows;
  /// With an A of 8-bit integers, B may have 4-bit ones.
  enum Codes { LikeA, Signed4, Unsigned4 } codes = LikeA;

  /// The words that each lane has of B.
  int64_t wordsOfB() const { return codes == LikeA ? 8 : 4; }
  /// The built-in's mangled name.
  std::string symbol() const;
};

using Builtin = std::variant<WorkItemQuery, BlockMessage, MatrixMad,
                             LaneShuffle, Barrier, MemoryHint>;

/// LLVM's address spaces for SPIR-V.
constexpr unsigned kGlobalMemory = 1, kSharedMemory = 3;

/// A function's name and its mangled parameters. Both are empty if the symbol
/// is not mangled.
std::pair<std::string_view, std::string_view>
splitMangledName(std::string_view symbol);

// Intel's compiler has built-ins of its own that keep a block message's matrix
// and place in a payload. xetune uses them only for prefetches.
constexpr const char *kCreatePayload =
    "__builtin_IB_subgroup_createBlock2DAddressPayload";
constexpr std::array kMovePayload = {
    "__builtin_IB_subgroup_setBlock2DAddressPayloadBlockX",
    "__builtin_IB_subgroup_setBlock2DAddressPayloadBlockY"};
std::string payloadPrefetchOf(const BlockMessage &message);
/// Its names for the parts of a split barrier that orders no memory.
constexpr const char *kSignalBarrier =
    "__builtin_IB_thread_group_barrier_signal";
constexpr const char *kAwaitBarrier = "__builtin_IB_thread_group_barrier_wait";

/// Nothing, for a symbol that is no built-in of Intel's GPUs, or that the CPU
/// device could not check.
std::optional<Builtin> parseBuiltin(std::string_view mangledName);

/// The built-ins that a SPIR-V module names, by their symbols.
std::map<std::string, Builtin> builtinsOf(std::string_view spirv);

} // namespace xetune
