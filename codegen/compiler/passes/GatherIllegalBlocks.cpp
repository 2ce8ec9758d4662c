// Upstream emits block I/O for any descriptor, though it is undefined on the
// GPU for a misaligned pitch or base, a narrow matrix or an inner stride. At
// lane level, this pass gives such a load or store its meaning element by
// element, and drops such a prefetch.
//
// Upstream: `LoadStorePrefetchNdToXeVMPattern` in XeGPUToXeVM.cpp.
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/compiler/passes/Passes.h"
#include "space/Layout.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace xetune {
namespace {

/// Of a row, a column or an element. One that is outside has the offset 0.
struct Coordinate {
  Index offset;
  Condition inside;
};

} // namespace

/// A stride of zero repeats one row or column without end, which lets all the
/// rows of a bias share their loads.
static Coordinate coordinateOf(IrBuilder &b, const Index &position,
                               OpFoldResult extent, OpFoldResult stride) {
  if (isZeroInteger(stride))
    return {};
  Condition inside = position < narrow(indexOf(b, extent));
  return {.offset = widen(zeroUnless(inside, position)) * indexOf(b, stride),
          .inside = inside};
}

/// Visits the elements of a block that one lane holds.
static void forEachElement(IrBuilder &b, auto access, const Descriptor &matrix,
                           function_ref<void(Value, Value)> visit) {
  xegpu::TensorDescType block = access.getTensorDescType();
  SmallVector<OpFoldResult> start = access.getMixedOffsets();
  int64_t perLane = block.getDimSize(1) / kLanes;
  // A message has 32 bits for each coordinate too.
  Index top = narrow(indexOf(b, start[0]));
  Index left = narrow(indexOf(b, start[1])) +
               narrow(Index(b, gpu::LaneIdOp::create(b, nullptr))) * perLane;
  SmallVector<Coordinate> rows;
  for (int64_t i = 0; i < block.getDimSize(0); ++i)
    rows.push_back(coordinateOf(b, top + i, matrix.rows, matrix.rowStride));
  for (int n = 0; n < block.getArrayLength(); ++n) {
    SmallVector<Coordinate> columns;
    for (int64_t i = 0; i < perLane; ++i)
      columns.push_back(coordinateOf(b, left + (n * block.getDimSize(1) + i),
                                     matrix.columns, matrix.columnStride));
    for (const Coordinate &row : rows)
      for (const Coordinate &column : columns) {
        Value offset = (row.offset + column.offset).as(b, b.getIndexType());
        visit(offset, (row.inside & column.inside).value(b));
      }
  }
}

/// Loads with no branch: an element outside reads row or column 0 instead, and
/// is then set to zero. In a matrix that the kernel also writes, that read
/// would be a race, so there the loads are masked.
static void gather(xegpu::LoadNdOp load, const Descriptor &matrix,
                   bool isWritten) {
  IrBuilder b(load.getLoc(), load);
  Type bits = b.getIntegerType(matrix.bits());
  Value address = matrix.address(b);
  SmallVector<Value> elements;
  forEachElement(b, load, matrix, [&](Value offset, Value inside) {
    Value loaded = xegpu::LoadGatherOp::create(
        b, bits, address, offset, isWritten ? inside : Condition().value(b),
        IntegerAttr(), nullptr, nullptr, nullptr, nullptr);
    elements.push_back(
        arith::SelectOp::create(b, inside, loaded, Index().as(b, bits)));
  });
  load.replaceAllUsesWith(b.createOrFold<vector::BitCastOp>(
      load.getType(),
      vector::FromElementsOp::create(b, load.getType().clone(bits), elements)));
  load.erase();
}

static void scatter(xegpu::StoreNdOp store, const Descriptor &matrix) {
  IrBuilder b(store.getLoc(), store);
  Value address = matrix.address(b);
  Value bits = b.createOrFold<vector::BitCastOp>(
      store.getValueType().clone(b.getIntegerType(matrix.bits())),
      store.getValue());
  int64_t index = 0;
  forEachElement(b, store, matrix, [&](Value offset, Value inside) {
    xegpu::StoreScatterOp::create(
        b, vector::ExtractOp::create(b, bits, index++), address, offset, inside,
        IntegerAttr(), nullptr, nullptr, nullptr, nullptr);
  });
  store.erase();
}

static std::optional<Descriptor> matrixIfIllegal(auto access) {
  std::optional<Descriptor> matrix = Descriptor::of(access.getTensorDesc());
  bool isIllegal = matrix && !matrix->allowsBlockIo() &&
                   access.getMixedOffsets().size() == 2;
  return isIllegal ? matrix : std::nullopt;
}

LogicalResult gatherIllegalBlocks(gpu::GPUModuleOp module) {
  for (auto kernel : module.getOps<FunctionOpInterface>()) {
    DenseSet<unsigned> written;
    kernel.walk([&](Operation *op) {
      if (isa<xegpu::StoreNdOp, xegpu::StoreScatterOp, memref::StoreOp,
              vector::StoreOp, memref::AtomicRMWOp>(op))
        for (unsigned position : argumentsBehind(op->getOperand(1)))
          if (isa<MemRefType>(kernel.getArgument(position).getType()))
            written.insert(position);
    });
    kernel.walk([&](xegpu::LoadNdOp load) {
      if (std::optional<Descriptor> matrix = matrixIfIllegal(load))
        gather(load, *matrix,
               llvm::any_of(argumentsBehind(load.getTensorDesc()),
                            [&](unsigned at) { return written.contains(at); }));
    });
  }
  module.walk([](xegpu::StoreNdOp store) {
    if (std::optional<Descriptor> matrix = matrixIfIllegal(store))
      scatter(store, *matrix);
  });
  module.walk([](xegpu::PrefetchNdOp prefetch) {
    if (matrixIfIllegal(prefetch))
      prefetch.erase();
  });
  return success();
}

} // namespace xetune
