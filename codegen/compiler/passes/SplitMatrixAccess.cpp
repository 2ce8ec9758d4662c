// Upstream reads and writes a lane's share of an SLM tile as contiguous memory,
// whatever the strides: a column of a row-major tile becomes part of a row.
// This pass accesses such a share element by element.
//
// Upstream: `LoadStoreMatrixToXeVMPattern` in XeGPUToXeVM.cpp.
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"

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
template <typename Access>
static SmallVector<SmallVector<OpFoldResult>>
elementsOf(OpBuilder &builder, Access access, Type type) {
  SmallVector<SmallVector<OpFoldResult>> elements;
  auto share = dyn_cast<VectorType>(type);
  if (!share || access.getSubgroupBlockIo() ||
      isContiguous(share, access.getMemDesc().getType()))
    return elements;
  for (int64_t i = 0; i < share.getNumElements(); ++i) {
    SmallVector<OpFoldResult> &at = elements.emplace_back();
    for (auto [start, step] :
         llvm::zip(access.getMixedOffsets(),
                   delinearize(i, computeStrides(share.getShape()))))
      at.push_back(shifted(builder, access.getLoc(), start, step));
  }
  return elements;
}

static void splitLoad(xegpu::LoadMatrixOp load) {
  OpBuilder builder(load);
  SmallVector<Value> values;
  for (const auto &at : elementsOf(builder, load, load.getType()))
    values.push_back(xegpu::LoadMatrixOp::create(
        builder, load.getLoc(), getElementTypeOrSelf(load.getType()),
        load.getMemDesc(), at, nullptr));
  if (values.empty())
    return;
  auto flat = VectorType::get(std::ssize(values), values.front().getType());
  load.replaceAllUsesWith(builder.createOrFold<vector::ShapeCastOp>(
      load.getLoc(), load.getType(),
      vector::FromElementsOp::create(builder, load.getLoc(), flat, values)));
  load.erase();
}

static void splitStore(xegpu::StoreMatrixOp store) {
  OpBuilder builder(store);
  Location loc = store.getLoc();
  Value data = store.getData();
  auto elements = elementsOf(builder, store, data.getType());
  if (elements.empty())
    return;
  Value flat = builder.createOrFold<vector::ShapeCastOp>(
      loc, VectorType::get(std::ssize(elements), getElementTypeOrSelf(data)),
      data);
  for (int64_t i = 0; const auto &at : elements)
    xegpu::StoreMatrixOp::create(
        builder, loc, vector::ExtractOp::create(builder, loc, flat, i++),
        store.getMemDesc(), at, nullptr);
  store.erase();
}

LogicalResult splitMatrixAccess(gpu::GPUModuleOp module) {
  module.walk(splitLoad);
  module.walk(splitStore);
  return success();
}

} // namespace xetune
