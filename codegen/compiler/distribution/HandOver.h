// Readies one of xetune's kernels for a compiler that distributes it.
#pragma once

#include "codegen/compiler/passes/Dialects.h"
#include "space/Target.h"

namespace xetune {

/// Whether each block access is defined on the GPU as it stands. XeGPU leaves
/// it to the author to see to that, and our passes do so at lane level.
bool hasOnlyLegalBlocks(mlir::gpu::GPUModuleOp module,
                        const Architecture &architecture);

/// Whether a lane has neighbours of a scattered access that need not lie
/// together in memory. LLVM's main branch would move them as if they did.
bool hasLooseChunks(mlir::gpu::GPUModuleOp module);

/// Leaves it to the compiler how the lanes share a scattered access. Returns
/// whether any layout said so.
bool dropScatteredLanes(mlir::gpu::GPUModuleOp module);

} // namespace xetune
