// Upstream emits block I/O for any descriptor, though it is undefined on the
// GPU for a misaligned pitch or base, a narrow matrix or an inner stride; and
// its 2D gathers do not distribute. At lane level, this pass gives such a load
// or store its meaning element by element, and drops such a prefetch.
//
// Upstream: `LoadStorePrefetchNdToXeVMPattern` in XeGPUToXeVM.cpp.
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "space/Layout.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;

namespace xetune {
namespace {

/// The elements of a block that one lane holds.
class LaneElements {
public:
  LaneElements(Operation *access, const Descriptor &matrix,
               xegpu::TensorDescType block, ArrayRef<OpFoldResult> start)
      : builder(access), loc(access->getLoc()), matrix(matrix),
        bitsType(builder.getIntegerType(matrix.bits())),
        address(matrix.address(builder, loc)) {
    int64_t perLane = block.getDimSize(1) / kLanes;
    Value lane = gpu::LaneIdOp::create(builder, loc, nullptr);
    Value firstColumn = arith::AddIOp::create(
        builder, loc, shifted(builder, loc, start[1], 0),
        builder.createOrFold<arith::MulIOp>(loc, lane, constant(perLane)));
    for (int64_t i = 0; i < block.getDimSize(0); ++i)
      rows.push_back(coordinate(shifted(builder, loc, start[0], i), matrix.rows,
                                matrix.rowStride));
    for (int64_t i = 0; i < perLane; ++i)
      columns.push_back(coordinate(shifted(builder, loc, firstColumn, i),
                                   matrix.columns, matrix.columnStride));
  }

  /// Loads with no branch: an element outside reads row or column 0 instead,
  /// and is then set to zero. In a matrix that the kernel also writes, that
  /// read would be a race, so there the loads are masked.
  Value gather(VectorType type, bool isWritten) {
    Value always = arith::ConstantIntOp::create(builder, loc, 1, 1);
    Value zero = arith::ConstantIntOp::create(builder, loc, bitsType, 0);
    SmallVector<Value> elements;
    forEach([&](Value offset, Value inside) {
      Value loaded = xegpu::LoadGatherOp::create(
          builder, loc, bitsType, address, offset, isWritten ? inside : always,
          IntegerAttr(), nullptr, nullptr, nullptr, nullptr);
      elements.push_back(
          arith::SelectOp::create(builder, loc, inside, loaded, zero));
    });
    return builder.createOrFold<vector::BitCastOp>(
        loc, type,
        vector::FromElementsOp::create(builder, loc, type.clone(bitsType),
                                       elements));
  }

  void scatter(TypedValue<VectorType> values) {
    Value bits = builder.createOrFold<vector::BitCastOp>(
        loc, values.getType().clone(bitsType), values);
    int64_t index = 0;
    forEach([&](Value offset, Value inside) {
      Value element = vector::ExtractOp::create(builder, loc, bits, index++);
      xegpu::StoreScatterOp::create(builder, loc, element, address, offset,
                                    inside, IntegerAttr(), nullptr, nullptr,
                                    nullptr, nullptr);
    });
  }

private:
  struct Coordinate {
    Value offset, inside;
  };

  Value constant(int64_t value) {
    return arith::ConstantIndexOp::create(builder, loc, value);
  }

  /// A stride of zero repeats one row or column without end, which lets all the
  /// rows of a bias share their loads.
  Coordinate coordinate(Value position, OpFoldResult extent,
                        OpFoldResult stride) {
    if (isZeroInteger(stride))
      return {constant(0), arith::ConstantIntOp::create(builder, loc, 1, 1)};
    Value inside =
        arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ult, position,
                              shifted(builder, loc, extent, 0));
    Value clamped =
        arith::SelectOp::create(builder, loc, inside, position, constant(0));
    return {builder.createOrFold<arith::MulIOp>(
                loc, clamped, shifted(builder, loc, stride, 0)),
            inside};
  }

  void forEach(function_ref<void(Value offset, Value inside)> visit) {
    for (Coordinate row : rows) {
      for (Coordinate column : columns) {
        Value offset =
            builder.createOrFold<arith::AddIOp>(loc, row.offset, column.offset);
        visit(offset, builder.createOrFold<arith::AndIOp>(loc, row.inside,
                                                          column.inside));
      }
    }
  }

  OpBuilder builder;
  Location loc;
  Descriptor matrix;
  Type bitsType;
  Value address;
  SmallVector<Coordinate> rows, columns;
};

} // namespace

template <typename Access>
static std::optional<LaneElements> elementsIfIllegal(Access access) {
  std::optional<Descriptor> matrix = Descriptor::of(access.getTensorDesc());
  if (!matrix || matrix->allowsBlockIo() ||
      access.getMixedOffsets().size() != 2)
    return std::nullopt;
  return LaneElements(access, *matrix, access.getTensorDescType(),
                      access.getMixedOffsets());
}

/// The memrefs among a kernel's arguments from which `address` is computed.
static SmallVector<Value> tensorsBehind(Value address) {
  SetVector<Value> seen;
  seen.insert(address);
  for (size_t i = 0; i < seen.size(); ++i)
    if (Operation *op = seen[i].getDefiningOp(); op && isMemoryEffectFree(op))
      seen.insert(op->operand_begin(), op->operand_end());
  return llvm::filter_to_vector(seen, [](Value value) {
    return isa<BlockArgument>(value) && isa<MemRefType>(value.getType());
  });
}

LogicalResult gatherIllegalBlocks(gpu::GPUModuleOp module) {
  DenseSet<Value> written;
  module.walk([&](Operation *op) {
    if (isa<xegpu::StoreNdOp, xegpu::StoreScatterOp, memref::StoreOp,
            vector::StoreOp, memref::AtomicRMWOp>(op))
      written.insert_range(tensorsBehind(op->getOperand(1)));
  });
  module.walk([&](xegpu::LoadNdOp load) {
    if (auto elements = elementsIfIllegal(load)) {
      bool isWritten =
          llvm::any_of(tensorsBehind(load.getTensorDesc()),
                       [&](Value tensor) { return written.contains(tensor); });
      load.replaceAllUsesWith(elements->gather(load.getType(), isWritten));
      load.erase();
    }
  });
  module.walk([](xegpu::StoreNdOp store) {
    if (auto elements = elementsIfIllegal(store)) {
      elements->scatter(store.getValue());
      store.erase();
    }
  });
  module.walk([](xegpu::PrefetchNdOp prefetch) {
    std::optional<Descriptor> matrix = Descriptor::of(prefetch.getTensorDesc());
    if (matrix && !matrix->allowsBlockIo())
      prefetch.erase();
  });
  return success();
}

} // namespace xetune
