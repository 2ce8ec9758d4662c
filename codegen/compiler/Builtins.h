// The OpenCL built-ins that a kernel may call, told apart by their names.
#pragma once

#include "space/BlockIo.h"
#include "space/ElementType.h"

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

/// Holds each subgroup until all of its workgroup have arrived.
struct Barrier {};

/// A fence or a scattered prefetch, which changes no value.
struct MemoryHint {};

/// A dpas of `rows` x 16 results.
struct MatrixMad {
  ElementType type;
  int64_t rows;
};

using Builtin = std::variant<WorkItemQuery, BlockMessage, MatrixMad,
                             LaneShuffle, Barrier, MemoryHint>;

/// LLVM's address spaces for SPIR-V.
constexpr unsigned kGlobalMemory = 1, kSharedMemory = 3;

/// A function's name and its mangled parameters. Both are empty if the symbol
/// is not mangled.
std::pair<std::string_view, std::string_view>
splitMangledName(std::string_view symbol);

/// Nothing, for a symbol that no Khronos specification lists, or that the CPU
/// device could not check.
std::optional<Builtin> parseBuiltin(std::string_view mangledName);

/// The built-ins that a SPIR-V module names, by their symbols.
std::map<std::string, Builtin> builtinsOf(std::string_view spirv);

} // namespace xetune
