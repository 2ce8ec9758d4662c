// What the lowering and the readers of users' kernels both need to know of IR.
#pragma once

#include "codegen/compiler/passes/Dialects.h"
#include "space/Level.h"

namespace xetune {

/// The dialects that a kernel may be written in, with their lowerings.
mlir::DialectRegistry kernelDialects();

/// These know operations by name, so that they also serve for IR whose gpu and
/// xegpu dialects are another version's, and not registered.
inline bool isNamed(mlir::Operation *op, const auto &...names) {
  return op && ((op->getName().getStringRef() == names) || ...);
}

KernelLevel levelOf(mlir::Operation *kernel);

/// Whether `test` holds of `root` or of an operation inside it.
bool anyWithin(mlir::Operation *root,
               llvm::function_ref<bool(mlir::Operation *)> test);

/// An operation's results, and the arguments of its regions.
llvm::SmallVector<mlir::Value> definedBy(mlir::Operation *op);

/// The positions of the kernel's arguments that `place` may point into.
llvm::SmallVector<unsigned> argumentsBehind(mlir::Value place);

/// The values that scf.for, scf.while or scf.if may pass as `value`.
llvm::SmallVector<mlir::Value> incomingValues(mlir::Value value);

/// Gives each vector and descriptor that has no layout that of its neighbours.
void completeLayouts(mlir::Operation *kernel);

/// Whether a type is a memref in SLM.
bool isShared(mlir::Type type);

} // namespace xetune
