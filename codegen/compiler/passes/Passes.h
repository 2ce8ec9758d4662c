// Our passes on a gpu.module, in the order in which they run. Each file names
// the gap in MLIR 22 that it works round, and its test in
// tests/codegen/compiler/upstream fails when upstream closes that gap.
#pragma once

#include <memory>

namespace mlir {
class Pass;
} // namespace mlir

namespace xetune {

/// Marks a gpu.module whose target has `Architecture::checksBoundsByWord`.
constexpr const char *kBoundsByWordAttribute = "xetune.bounds_by_word";

// Before everything.
std::unique_ptr<mlir::Pass> createFoldIntoDescriptorsPass();
std::unique_ptr<mlir::Pass> createDeclareSharedMemoryPass();
std::unique_ptr<mlir::Pass> createResolveViewsPass();
std::unique_ptr<mlir::Pass> createCompleteLayoutsPass();

// After blocking.
std::unique_ptr<mlir::Pass> createForwardSlicesPass();
std::unique_ptr<mlir::Pass> createSplitBlockLoadsPass();
std::unique_ptr<mlir::Pass> createUpliftWhilePass();

// After lane distribution.
std::unique_ptr<mlir::Pass> createCheckDistributedPass();
std::unique_ptr<mlir::Pass> createSinkElementwisePass();
std::unique_ptr<mlir::Pass> createMergeBlockLoadsPass();
std::unique_ptr<mlir::Pass> createPairPrefetchesPass();
std::unique_ptr<mlir::Pass> createGatherIllegalBlocksPass();
std::unique_ptr<mlir::Pass> createAvoidPartialTransformsPass();
std::unique_ptr<mlir::Pass> createSplitMatrixAccessPass();
std::unique_ptr<mlir::Pass> createPlainAccessPass();
std::unique_ptr<mlir::Pass> createExpandReductionsPass();

// Only before another compiler takes over.
std::unique_ptr<mlir::Pass> createCallIntegerDpasPass();

// After linearization.
std::unique_ptr<mlir::Pass> createWidenBfloatPass();
std::unique_ptr<mlir::Pass> createExpandMathPass();

// After conversion to XeVM.
std::unique_ptr<mlir::Pass> createPointerArgumentsPass();
std::unique_ptr<mlir::Pass> createPlaceSharedMemoryPass();

} // namespace xetune
