// Upstream reads and writes a lane's share of an SLM tile as contiguous memory,
// whatever the strides: a column of a row-major tile becomes part of a row.
// This pass accesses such a share element by element.
//
// Upstream: `LoadStoreMatrixToXeVMPattern` in XeGPUToXeVM.cpp.
#include "codegen/compiler/passes/Passes.h"
#include "codegen/kernels/Index.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace xetune {

static bool isContiguous(VectorType share, xegpu::MemDescType matrix) {
  if (matrix.getBlockShape() != matrix.getShape())
    return share.getNumElements() == 1;
  SmallVector<int64_t> strides = getI64SubArray(matrix.getStrideAttr());
  for (auto [extent, stride, dense] :
       llvm::zip(share.getShape(), strides, computeStrides(share.getShape())))
    if (extent > 1 && stride != dense)
      return false;
  return true;
}

/// The coordinates of each element of a share that must be split.
static auto elementsOf(IrBuilder &b, auto access, Type type) {
  SmallVector<SmallVector<OpFoldResult>> elements;
  auto share = dyn_cast<VectorType>(type);
  if (!share || access.getSubgroupBlockIo() ||
      isContiguous(share, access.getMemDesc().getType()))
    return elements;
  for (int64_t i = 0; i < share.getNumElements(); ++i) {
    SmallVector<OpFoldResult> &at = elements.emplace_back();
    for (auto [start, step] :
         llvm::zip(access.getMixedOffsets(),
                   mlir::delinearize(i, computeStrides(share.getShape()))))
      at.push_back(foldResultOf(b, indexOf(b, start) + step));
  }
  return elements;
}

static void splitLoad(xegpu::LoadMatrixOp load) {
  IrBuilder b(load.getLoc(), load);
  SmallVector<Value> values;
  for (const auto &at : elementsOf(b, load, load.getType()))
    values.push_back(
        xegpu::LoadMatrixOp::create(b, getElementTypeOrSelf(load.getType()),
                                    load.getMemDesc(), at, nullptr));
  if (values.empty())
    return;
  auto flat = VectorType::get(std::ssize(values), values.front().getType());
  load.replaceAllUsesWith(b.createOrFold<vector::ShapeCastOp>(
      load.getType(), vector::FromElementsOp::create(b, flat, values)));
  load.erase();
}

static void splitStore(xegpu::StoreMatrixOp store) {
  IrBuilder b(store.getLoc(), store);
  Value data = store.getData();
  auto elements = elementsOf(b, store, data.getType());
  if (elements.empty())
    return;
  Value flat = b.createOrFold<vector::ShapeCastOp>(
      VectorType::get(std::ssize(elements), getElementTypeOrSelf(data)), data);
  for (int64_t i = 0; const auto &at : elements)
    xegpu::StoreMatrixOp::create(b, vector::ExtractOp::create(b, flat, i++),
                                 store.getMemDesc(), at, nullptr);
  store.erase();
}

LogicalResult splitMatrixAccess(gpu::GPUModuleOp module) {
  module.walk(splitLoad);
  module.walk(splitStore);
  return success();
}

} // namespace xetune
