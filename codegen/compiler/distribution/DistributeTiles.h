// The hints that a kernel may give `distributeTiles`, the pass of Passes.h that
// brings it to lane level.
#pragma once

#include "codegen/compiler/passes/Dialects.h"

namespace xetune {

/// On a scattered access, how many neighbours along the last dimension lie
/// together in memory and have one mask. LLVM's main branch has the same hint.
constexpr llvm::StringLiteral kContiguityAttribute = "contiguity";

/// Marks a load whose messages may each wait until they are needed, even past a
/// store. That saves registers where it meets a large tile.
constexpr llvm::StringLiteral kLateAttribute = "xetune.late";

} // namespace xetune
