// A transforming load packs two or four rows into 32-bit words. A Max 1100
// checks its bounds by those words, and so spoils the last rows of a matrix
// that ends inside one. On such a target, this pass reads that matrix with a
// plain load, which gives each lane the same elements, and Intel's compiler
// packs them.
//
// Upstream: `LoadStorePrefetchNdToXeVMPattern` in XeGPUToXeVM.cpp transforms on
// any chip. The fault is described in
// https://github.com/intel/intel-xpu-backend-for-triton/pull/7965
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/Passes.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "space/Layout.h"

using namespace mlir;

namespace xetune {

static void readPlainly(xegpu::LoadNdOp load) {
  std::optional<Descriptor> matrix = Descriptor::of(load.getTensorDesc());
  if (!load.getPacked().value_or(false) || !matrix ||
      getConstantIntValue(matrix->rows).value_or(1) * matrix->bits() % 32 == 0)
    return;
  load.removePackedAttr();
  if (matrix->bits() != 8)
    return;

  // The only plain message that gives a lane one column of bytes has four
  // blocks.
  constexpr int64_t kBlocks = 4;
  IrBuilder b(load.getLoc(), load);
  VectorType wanted = load.getType();
  int64_t rows = load.getTensorDescType().getDimSize(0);
  load.getTensorDescMutable().assign(matrix->create(b, rows, kLanes, kBlocks));
  load.getResult().setType(
      VectorType::get(rows * kBlocks, wanted.getElementType()));
  b.setInsertionPointAfter(load);
  Value first = runOf(b, load, 0, wanted.getNumElements());
  if (first != load)
    load.getResult().replaceAllUsesExcept(first, first.getDefiningOp());
}

LogicalResult avoidPartialTransforms(gpu::GPUModuleOp module) {
  if (module->removeDiscardableAttr(kBoundsByWordAttribute))
    module.walk(readPlainly);
  return success();
}

} // namespace xetune
