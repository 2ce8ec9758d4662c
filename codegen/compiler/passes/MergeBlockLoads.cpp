// Upstream cannot reach the fast messages from workgroup level: it never sets
// `array_length`, and it ignores a descriptor's inner stride. At lane level,
// this pass turns the pieces from SplitBlockLoads into one message of several
// blocks, and a load from a column-major matrix into a transposing message.
//
// Upstream: `CreateNdDescToXeVMPattern` in XeGPUToXeVM.cpp drops the stride,
// and `array_length` is set since
// https://github.com/llvm/llvm-project/pull/194062
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"
#include "space/Layout.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace xetune {
namespace {

struct Piece {
  xegpu::LoadNdOp load;
  int64_t row, column;
};

struct Message {
  int64_t rows, columns;
  /// In program order.
  SmallVector<Piece> pieces;
};

} // namespace

/// Makes each piece a slice of `lanes`, in which the blocks lie one after
/// another.
static void replacePieces(OpBuilder &builder, const Message &message,
                          Value lanes) {
  for (auto [load, row, column] : message.pieces) {
    int64_t width = load.getTensorDescType().getDimSize(1);
    int64_t start = (column / width * message.rows + row) * (width / kLanes);
    load.replaceAllUsesWith(builder.createOrFold<vector::ExtractStridedSliceOp>(
        load.getLoc(), lanes, ArrayRef{start},
        ArrayRef{load.getType().getNumElements()}, ArrayRef<int64_t>{1}));
  }
  for (Piece piece : message.pieces)
    piece.load.erase();
}

static LogicalResult merge(const Message &message) {
  auto [first, firstRow, firstColumn] = message.pieces.front();
  std::optional<Descriptor> matrix = Descriptor::of(first.getTensorDesc());
  if (!matrix || first.getMixedOffsets().size() != 2)
    return success();
  int64_t width = first.getTensorDescType().getDimSize(1);
  int64_t perWord = 32 / matrix->bits();
  bool plain = matrix->allowsBlockIo();
  bool transposing = !plain && matrix->transposed().allowsBlockIo() &&
                     width == kLanes && message.rows % perWord == 0;
  if (plain ? message.pieces.size() == 1 : !transposing)
    return success();

  OpBuilder builder(first);
  Location loc = first.getLoc();
  Value row = shifted(builder, loc, first.getMixedOffsets()[0], -firstRow);
  Value column =
      shifted(builder, loc, first.getMixedOffsets()[1], -firstColumn);
  auto load = [&, first = first](Value descriptor, int64_t perLane,
                                 Type element, ArrayRef<OpFoldResult> offsets,
                                 UnitAttr packed,
                                 DenseI64ArrayAttr transpose) mutable -> Value {
    return xegpu::LoadNdOp::create(
        builder, loc, VectorType::get(perLane, element), descriptor, offsets,
        packed, transpose, first.getL1HintAttr(), first.getL2HintAttr(),
        first.getL3HintAttr(), nullptr);
  };

  if (plain) {
    replacePieces(builder, message,
                  load(matrix->create(builder, loc, message.rows, width,
                                      message.columns / width),
                       message.rows * message.columns / kLanes,
                       matrix->elementType, {row, column},
                       first.getPackedAttr(), nullptr));
    return success();
  }

  // The hardware transposes 32-bit words alone: each lane gets eight of them
  // from one row of memory, which is one column of the matrix.
  constexpr int64_t kWords = 8;
  if (message.columns != kLanes || message.rows > kWords * perWord)
    return first.emitOpError("is larger than a transposing message");
  auto inWords = [&](OpFoldResult elements) {
    return builder.getIndexAttr(*getConstantIntValue(elements) / perWord);
  };
  Descriptor words{.source = matrix->source,
                   .elementType = builder.getI32Type(),
                   .rows = matrix->columns,
                   .columns = inWords(matrix->rows),
                   .rowStride = inWords(matrix->columnStride),
                   .columnStride = builder.getIndexAttr(1)};
  Value word = arith::DivUIOp::create(
      builder, loc, row, arith::ConstantIndexOp::create(builder, loc, perWord));
  Value lanes = load(words.create(builder, loc, kLanes, kWords, 1), kWords,
                     words.elementType, {column, word}, nullptr,
                     builder.getDenseI64ArrayAttr({1, 0}));
  replacePieces(
      builder, message,
      builder.createOrFold<vector::BitCastOp>(
          loc, VectorType::get(kWords * perWord, matrix->elementType), lanes));
  return success();
}

LogicalResult mergeBlockLoads(gpu::GPUModuleOp module) {
  llvm::MapVector<int64_t, Message> messages;
  int64_t nextUnmarked = -1;
  module.walk([&](xegpu::LoadNdOp load) {
    xegpu::TensorDescType type = load.getTensorDescType();
    if (auto mark = load->getAttrOfType<DenseI64ArrayAttr>(kPieceAttribute)) {
      messages
          .try_emplace(mark[0], Message{.rows = mark[1], .columns = mark[2]})
          .first->second.pieces.push_back(
              {.load = load, .row = mark[3], .column = mark[4]});
    } else if (type.getRank() == 2) {
      messages[nextUnmarked--] = {.rows = type.getDimSize(0),
                                  .columns = type.getDimSize(1),
                                  .pieces = {{.load = load}}};
    }
  });
  for (const auto &[number, message] : messages)
    if (failed(merge(message)))
      return failure();
  return success();
}

} // namespace xetune
