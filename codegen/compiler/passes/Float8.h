// MLIR 22 has no lowering for f8E4M3FN and f8E5M2, on the GPU or on the CPU.
// ExpandMath and the references use these.
#pragma once

#include "codegen/compiler/passes/Dialects.h"

namespace xetune {

/// Spells out the conversions from and to those types.
void expandFloat8(mlir::Operation *root);

/// After that, their values are only moved, and this makes them bytes. It fails
/// on any other arithmetic.
mlir::LogicalResult retypeFloat8(mlir::Operation *root);

} // namespace xetune
