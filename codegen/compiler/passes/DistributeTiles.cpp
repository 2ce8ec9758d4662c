// MLIR 22 cannot distribute a mask or a scattered access of several dimensions,
// a reduction of a blocked tile or across subgroups, a reshape, a slice, a tile
// of one row, or a layout that deals one dimension while it replicates another.
// Nor does it reach the loads of several blocks. This pass brings every kernel
// to lane level in one conversion, which is in compiler/distribution/.
//
// Upstream: XeGPUWgToSgDistribute.cpp, and XeGPUSubgroupDistribute.cpp, which
// was replaced in https://github.com/llvm/llvm-project/pull/198027
#include "codegen/compiler/distribution/Distributor.h"
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;

namespace xetune {

LogicalResult distributeTiles(gpu::GPUModuleOp module) {
  for (auto kernel : llvm::to_vector(module.getOps<gpu::GPUFuncOp>())) {
    if (levelOf(kernel) == KernelLevel::Lane)
      continue;
    Distributor distributor(kernel, module->hasAttr(kAnySizesAttribute));
    try {
      distributor.write(OpBuilder(kernel).cloneWithoutRegions(kernel));
    } catch (const Undistributable &refusal) {
      return emitError(distributor.place(), "cannot distribute the kernel: ")
             << refusal.what();
    }
    kernel.erase();
  }
  return success();
}

} // namespace xetune
