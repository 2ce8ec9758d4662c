// The hardware transposes 32-bit words alone, and upstream ignores a
// descriptor's inner stride. At lane level, this pass takes a transposing load
// as one from a column-major matrix, and reads such a matrix by words. It
// leaves to GatherIllegalBlocks what no message can read.
//
// Upstream: `CreateNdDescToXeVMPattern` and `LoadStorePrefetchNdToXeVMPattern`
// in XeGPUToXeVM.cpp.
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/Passes.h"
#include "space/Layout.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace xetune {

static void transposeLoad(xegpu::LoadNdOp load) {
  std::optional<Descriptor> matrix = Descriptor::of(load.getTensorDesc());
  SmallVector<OpFoldResult> at = load.getMixedOffsets();
  xegpu::TensorDescType block = load.getTensorDescType();
  if (!matrix || at.size() != 2 || block.getArrayLength() > 1)
    return;
  Shape size = block.getShape().vec();
  if (load.getTranspose()) {
    if (matrix->bits() >= 32 && matrix->allowsBlockIo())
      return;
    matrix = matrix->transposed();
    std::swap(at[0], at[1]);
    std::swap(size[0], size[1]);
  }
  IrBuilder b(load.getLoc(), load);
  auto reload = [&](Value descriptor, ArrayRef<OpFoldResult> offsets, Type type,
                    UnitAttr packed, DenseI64ArrayAttr transpose) {
    return xegpu::LoadNdOp::create(
        b, type, descriptor, offsets, packed, transpose, load.getL1HintAttr(),
        load.getL2HintAttr(), load.getL3HintAttr(), nullptr);
  };

  // Each lane gets eight words from one row of memory, which is one column of
  // the matrix.
  constexpr int64_t kWords = 8;
  int64_t perWord = 32 / matrix->bits();
  Descriptor words = matrix->transposed();
  if (perWord > 0 && !matrix->allowsBlockIo() && words.allowsBlockIo() &&
      size[1] == kLanes && size[0] % perWord == 0 &&
      size[0] <= kWords * perWord) {
    for (OpFoldResult *elements : {&words.columns, &words.rowStride, &at[0]})
      *elements = foldResultOf(b, indexOf(b, *elements) / perWord);
    words.elementType = b.getI32Type();
    Value loaded = reload(words.create(b, kLanes, kWords), {at[1], at[0]},
                          VectorType::get(kWords, words.elementType), nullptr,
                          b.getDenseI64ArrayAttr({1, 0}));
    loaded = b.createOrFold<vector::BitCastOp>(
        VectorType::get(kWords * perWord, matrix->elementType), loaded);
    load.replaceAllUsesWith(runOf(b, loaded, 0, size[0]));
    load.erase();
  } else if (load.getTranspose()) {
    load->replaceAllUsesWith(reload(matrix->create(b, size[0], size[1]), at,
                                    load.getType(), load.getPackedAttr(),
                                    nullptr));
    load.erase();
  }
}

LogicalResult transposeLoads(gpu::GPUModuleOp module) {
  module.walk(transposeLoad);
  return success();
}

} // namespace xetune
