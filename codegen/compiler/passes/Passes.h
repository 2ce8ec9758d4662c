// Our passes on a gpu.module; Lowering.cpp has their order. Each file names the
// gap in MLIR 22 that it works round, and its test in
// tests/codegen/compiler/upstream fails when upstream closes that gap.
#pragma once

#include "codegen/compiler/passes/Dialects.h"

namespace xetune {

/// Marks a gpu.module whose target has `Architecture::checksBoundsByWord`.
constexpr const char *kBoundsByWordAttribute = "xetune.bounds_by_word";

/// Marks a barrier that only keeps the subgroups of a loop in step, and need
/// order no memory. Any place in the loop's body is as good for it.
constexpr const char *kPacingAttribute = "xetune.pacing";

using PassFunction = mlir::LogicalResult(mlir::gpu::GPUModuleOp);

PassFunction avoidPartialTransforms, callDpasByName, completeAllLayouts,
    declareSharedMemory, distributeTiles, expandMath, expandReductions,
    gatherIllegalBlocks, pairPrefetches, placeSharedMemory, plainAccess,
    plainChunks, pointerArguments, readHalvesInPlace, resolveViews,
    splitBarriers, splitMatrixAccess, transposeLoads, widenBfloat;

std::unique_ptr<mlir::Pass> createPass(PassFunction *function);

/// Lets mlir-opt run each of them alone.
void registerOwnPasses();

} // namespace xetune
