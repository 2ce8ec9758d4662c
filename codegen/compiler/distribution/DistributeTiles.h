// One plain conversion from workgroup or subgroup level to lanes, for the
// kernels that MLIR 22 cannot distribute. The pass is `distributeTiles` in
// Passes.h.
#pragma once

#include "codegen/compiler/passes/Dialects.h"

namespace xetune {

/// On a scattered access, how many neighbours along the last dimension lie
/// together in memory and have one mask. LLVM's main branch has the same hint.
constexpr llvm::StringLiteral kContiguityAttribute = "contiguity";

/// Marks a load whose messages may each wait until they are needed, even past a
/// store. That saves registers where it meets a large tile.
constexpr llvm::StringLiteral kLateAttribute = "xetune.late";

/// Whether a kernel of the module has an operation or a layout that MLIR 22
/// cannot bring down to lanes.
bool needsOwnDistribution(mlir::gpu::GPUModuleOp module);

} // namespace xetune
