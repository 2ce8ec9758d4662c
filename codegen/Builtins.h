// The OpenCL built-ins that a kernel may call, told apart by their names.
#pragma once

#include "space/BlockIo.h"
#include "space/ElementType.h"

#include <variant>

namespace xetune {

enum class WorkItemQuery { GroupId, SubgroupId, LaneId };

/// A dpas of `rows` x 16 results.
struct MatrixMad {
  ElementType type;
  int64_t rows;
};

using Builtin = std::variant<WorkItemQuery, BlockMessage, MatrixMad>;

/// A function's name and its mangled parameters. Both are empty if the symbol
/// is not mangled.
std::pair<std::string_view, std::string_view>
splitMangledName(std::string_view symbol);

/// Nothing, for a symbol that no Khronos specification lists.
std::optional<Builtin> parseBuiltin(std::string_view mangledName);

} // namespace xetune
