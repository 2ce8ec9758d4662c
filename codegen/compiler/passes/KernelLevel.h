// What the lowering and the readers of users' kernels both need to know of IR.
#pragma once

#include "codegen/compiler/passes/Dialects.h"

namespace xetune {

/// The dialects that a kernel may be written in, with their lowerings.
mlir::DialectRegistry kernelDialects();

/// Whose share of the data a kernel's vectors are.
enum class KernelLevel { Workgroup, Subgroup, Lane };

KernelLevel levelOf(mlir::gpu::GPUFuncOp kernel);

/// Whether a type is a memref in SLM.
bool isShared(mlir::Type type);

} // namespace xetune
