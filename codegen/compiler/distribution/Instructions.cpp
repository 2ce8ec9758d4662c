// The operations on tiles that become messages and dpas instructions.
#include "codegen/compiler/distribution/Distributor.h"
#include "codegen/compiler/passes/KernelLevel.h"

using namespace mlir;

namespace xetune {

/// One message of an access to a matrix.
struct Distributor::Message {
  Value descriptor;
  SmallVector<OpFoldResult> offsets;
  /// In the order of a lane's vector.
  Selection elements;
};

/// Where an element lies in the matrix, for the digits that are given.
Position Distributor::originOf(ArrayRef<OpFoldResult> start, const Shape &shape,
                               const Digits &digits, int64_t position) {
  if (start.size() != shape.size())
    throw Undistributable("an access needs an offset for each dimension");
  Position origin;
  for (auto [dim, first] : llvm::enumerate(coordinatesOf(position, shape))) {
    auto value = dyn_cast<Value>(start[dim]);
    Index offset = value ? scalarOf(value).scalar : indexOf(b, start[dim]);
    for (const Digit &digit : digits)
      if (auto [along, step] = stepOf(digit, shape); along == dim)
        offset = narrow(offset) + valueOf(digit) * step;
    origin.push_back(offset + first);
  }
  return origin;
}

Distributor::Message Distributor::blockMessage(auto access, int64_t position) {
  xegpu::TensorDescType type = access.getTensorDescType();
  Descriptor matrix = matrixOf(access.getTensorDesc());
  Shape shape = type.getShape().vec();
  Share share = blockShare(access);
  BlockLanes lanes = blockLanes(access);
  int64_t width = kLanes * lanes.width;
  // Only a plain load reads several blocks at once, and one that transposes has
  // at most eight words for each lane.
  if (isa<xegpu::PrefetchNdOp>(*access)) {
    width = share.inst[1];
  } else if (lanes.isTransposed) {
    share.inst = {width, std::gcd(share.inst[1], 256 / matrix.bits())};
    width = share.inst[1];
  } else if (!matrix.allowsBlockIo() || isa<xegpu::StoreNdOp>(*access)) {
    share.inst[1] = width;
  }
  int64_t blocks = type.getArrayLength();
  if (blocks > 1 && (width != shape[1] || lanes.isTransposed))
    throw Undistributable("no message reads an array of such blocks");

  Message message{.descriptor = matrix.create(b, share.inst[0], width,
                                              blocks * share.inst[1] / width),
                  .elements = instTile(shape, share, position)};
  Shape &positions = message.elements.positions;
  // A message has 32 bits for each offset.
  for (const Index &offset :
       originOf(access.getMixedOffsets(), shape,
                only(Digit::Subgroup, share.digits), positions.front()))
    message.offsets.push_back(b.createOrFold<arith::IndexCastOp>(
        b.getIndexType(), offset.as(b, b.getI32Type())));
  // The blocks come one after another, and a transposed one column by column.
  llvm::stable_sort(positions, [&](int64_t x, int64_t y) {
    int64_t unit = lanes.isTransposed ? 1 : width;
    return x % shape[1] / unit < y % shape[1] / unit;
  });
  for (size_t i = 0, more = positions.size() * (blocks - 1); i < more; ++i)
    positions.push_back(positions[i] + product(shape));
  return message;
}

void Distributor::writeMessage(xegpu::LoadNdOp load, int64_t position) {
  if (load.getTranspose() || load.getType().getShape().take_back(2) !=
                                 load.getTensorDescType().getShape())
    throw Undistributable("a load changes its block's shape");
  Message message = blockMessage(load, position);
  BlockLanes lanes = blockLanes(load);
  define(load, message.elements,
         xegpu::LoadNdOp::create(
             b,
             VectorType::get(std::ssize(message.elements.positions),
                             load.getType().getElementType()),
             message.descriptor, message.offsets,
             lanes.isPacked ? b.getUnitAttr() : nullptr,
             lanes.isTransposed ? b.getDenseI64ArrayAttr({1, 0}) : nullptr,
             load.getL1HintAttr(), load.getL2HintAttr(), load.getL3HintAttr(),
             nullptr)
             .getValue());
}

void Distributor::storeBlocks(xegpu::StoreNdOp store) {
  Share share = blockShare(store);
  BlockLanes lanes = blockLanes(store);
  if (lanes.isTransposed || !isFirstCopy(share).always())
    throw Undistributable("no block message stores through this layout");
  share.inst[1] = kLanes * lanes.width;
  for (int64_t position :
       ownPositions(tileShape(store.getValue()), share.digits, share.inst)) {
    Message message = blockMessage(store, position);
    xegpu::StoreNdOp::create(
        b, valueOf(store.getValue(), message.elements, /*asVector=*/true),
        message.descriptor, message.offsets, store.getL1HintAttr(),
        store.getL2HintAttr(), store.getL3HintAttr(), nullptr);
  }
}

void Distributor::prefetchBlocks(xegpu::PrefetchNdOp prefetch) {
  Share share = blockShare(prefetch);
  for (int64_t position :
       ownPositions(prefetch.getTensorDescType().getShape().vec(), share.digits,
                    share.inst)) {
    Message message = blockMessage(prefetch, position);
    xegpu::PrefetchNdOp::create(
        b, message.descriptor, message.offsets, prefetch.getL1HintAttr(),
        prefetch.getL2HintAttr(), prefetch.getL3HintAttr(), nullptr);
  }
}

using Shared = TypedValue<xegpu::MemDescType>;

/// With `subgroup_block_io`, the message itself finds each lane's place.
Distributor::Message Distributor::matrixMessage(auto access, Value tile,
                                                int64_t position) {
  Shape shape = tileShape(tile);
  Share share = scatteredShare(access, shape);
  Message message{.descriptor = mapping.lookup(access.getMemDesc()),
                  .elements = instTile(shape, share, position)};
  if (access.getSubgroupBlockIo())
    share.digits = only(Digit::Subgroup, share.digits);
  message.offsets =
      foldResultsOf(b, originOf(access.getMixedOffsets(), shape, share.digits,
                                message.elements.positions.front()));
  return message;
}

void Distributor::writeMessage(xegpu::LoadMatrixOp load, int64_t position) {
  Message message = matrixMessage(load, load, position);
  auto type = VectorType::get(scatteredShare(load, tileShape(load)).inst,
                              getElementTypeOrSelf(load.getType()));
  auto own = xegpu::LoadMatrixOp::create(
      b, type, cast<Shared>(message.descriptor), message.offsets, nullptr);
  own.setSubgroupBlockIoAttr(load.getSubgroupBlockIoAttr());
  define(
      load, message.elements,
      b.createOrFold<vector::ShapeCastOp>(
          VectorType::get(type.getNumElements(), type.getElementType()), own));
}

void Distributor::storeMatrix(xegpu::StoreMatrixOp store) {
  Value tile = store.getData();
  Share share = scatteredShare(store, tileShape(tile));
  for (int64_t start :
       ownPositions(tileShape(tile), share.digits, share.inst)) {
    Message message = matrixMessage(store, tile, start);
    Value data = b.createOrFold<vector::ShapeCastOp>(
        tileType(share.inst, getElementTypeOrSelf(tile)),
        valueOf(tile, message.elements, /*asVector=*/true));
    xegpu::StoreMatrixOp::create(b, data, cast<Shared>(message.descriptor),
                                 message.offsets, nullptr)
        .setSubgroupBlockIoAttr(store.getSubgroupBlockIoAttr());
  }
}

/// Whether a value goes from a load to stores, and at most through selects.
static bool isOnlyMoved(Value value) {
  if (auto select = value.getDefiningOp<arith::SelectOp>())
    return isOnlyMoved(select.getTrueValue());
  return value.getDefiningOp<xegpu::LoadGatherOp>() &&
         llvm::all_of(value.getUsers(),
                      llvm::IsaPred<xegpu::StoreScatterOp, arith::SelectOp>);
}

/// What one lane's message moves. A copy moves whole words where it can, since
/// Intel's compiler would take each smaller element apart.
static Type messageType(Value tile, Value base, int64_t chunk) {
  Type element = getElementTypeOrSelf(tile);
  int64_t bits = chunk * element.getIntOrFloatBitWidth();
  if (chunk > 1 && bits % 32 == 0 && isOnlyMoved(tile) &&
      !isShared(base.getType()))
    return VectorType::get(bits / 32, IntegerType::get(tile.getContext(), 32));
  return chunk > 1 ? VectorType::get(chunk, element) : element;
}

/// The operands of one lane's message.
struct Distributor::Chunk {
  Value base, offset, mask;
};

/// In global memory, the base is the whole address. The offset's constant comes
/// last in that, so that Intel's compiler can put it into the message.
Distributor::Chunk Distributor::chunkOf(auto access, Value base,
                                        const Digits &digits,
                                        int64_t position) {
  int64_t size = access.getChunkSize().value_or(1);
  if (!access.getOffsets() || product(tileShape(access.getOffsets())) * size !=
                                  product(tileShape(access.getValue())))
    throw Undistributable("a scattered access needs an offset for each chunk");
  Selection first =
      offsetsOf({.digits = digits, .positions = {position}}, size);
  Type index = b.getIndexType();
  Index offset = asIndex(elementsOf(access.getOffsets(), first).front(),
                         getElementTypeOrSelf(access.getOffsets()));
  Value mask = valueOf(access.getMask(), first);
  base = mapping.lookup(base);
  if (isShared(base.getType()))
    return {.base = base, .offset = offset.as(b, index), .mask = mask};
  if (isa<MemRefType>(base.getType()))
    base = memref::ExtractAlignedPointerAsIndexOp::create(b, base);
  else
    base = b.createOrFold<arith::IndexCastOp>(index, base);
  Index address =
      Index(b, base) +
      offset * (access.getElementType().getIntOrFloatBitWidth() / 8);
  return {.base = arith::IndexCastOp::create(b, b.getI64Type(),
                                             address.as(b, index)),
          .offset = Index().as(b, index),
          .mask = mask};
}

/// Null for a message of one element, which is a scalar.
static IntegerAttr chunkSize(IrBuilder &b, Type message) {
  auto vector = dyn_cast<VectorType>(message);
  return vector && vector.getNumElements() > 1
             ? b.getI64IntegerAttr(vector.getNumElements())
             : nullptr;
}

void Distributor::writeMessage(xegpu::LoadGatherOp load, int64_t position) {
  Shape shape = tileShape(load);
  Share share = scatteredShare(load, shape);
  int64_t chunk = share.inst.back();
  auto [base, offset, mask] = chunkOf(load, load.getSource(), share.digits,
                                      position - position % chunk);
  Type type = messageType(load, base, chunk);
  IntegerAttr size = chunkSize(b, type);
  Value loaded;
  if (isShared(base.getType()) && matchPattern(mask, m_One()))
    loaded = size ? Value(vector::LoadOp::create(b, cast<VectorType>(type),
                                                 base, offset))
                  : memref::LoadOp::create(b, base, offset);
  else
    loaded = xegpu::LoadGatherOp::create(
        b, size ? type : getElementTypeOrSelf(type), base, offset, mask, size,
        load.getL1HintAttr(), load.getL2HintAttr(), load.getL3HintAttr(),
        nullptr);
  if (chunk > 1)
    loaded = b.createOrFold<vector::BitCastOp>(
        VectorType::get(chunk, getElementTypeOrSelf(load.getValue())),
        broadcastTo(b, loaded, cast<VectorType>(type).getShape().vec()));
  define(load, instTile(shape, share, position), loaded);
}

/// Of the subgroups and lanes that hold the same elements, only one may store
/// them.
Condition Distributor::isFirstCopy(const Share &share) {
  Condition isFirst;
  for (auto [id, all] : {std::pair(Digit::Subgroup, share.subgroups),
                         std::pair(Digit::Lane, kLanes)}) {
    int64_t distinct = 1;
    int64_t end = 1;
    for (const Digit &digit : only(id, share.digits)) {
      distinct *= digit.count;
      end = std::max(end, digit.divisor * digit.count);
    }
    if (distinct >= all)
      continue;
    Index rest = idOf(id);
    if (distinct != end)
      for (const Digit &digit : only(id, share.digits))
        rest = rest - valueOf(digit) * digit.divisor;
    isFirst = isFirst & (rest < (distinct == end ? end : 1));
  }
  return isFirst;
}

void Distributor::scatter(xegpu::StoreScatterOp store) {
  Value tile = store.getValue();
  Shape shape = tileShape(tile);
  Share share = scatteredShare(store, shape);
  if (!saysLanes(store) && shares.contains(tile))
    share.digits = shares.lookup(tile).digits;
  Value isFirst = isFirstCopy(share).value(b);
  Type type = messageType(tile, store.getDest(), share.inst.back());
  IntegerAttr size = chunkSize(b, type);
  Shape starts = ownPositions(shape, share.digits, share.inst);
  // A late load serves every row, so each of its columns is finished in turn.
  if (!pending.empty())
    std::ranges::stable_sort(
        starts, {}, [&](int64_t start) { return start % shape.back(); });
  for (int64_t start : starts) {
    Value values = valueOf(tile, instTile(shape, share, start));
    auto [base, offset, mask] =
        chunkOf(store, store.getDest(), share.digits, start);
    mask = b.createOrFold<arith::AndIOp>(mask, isFirst);
    if (isShared(base.getType()) && matchPattern(mask, m_One())) {
      if (size)
        vector::StoreOp::create(b, values, base, offset);
      else
        memref::StoreOp::create(b, values, base, offset);
      continue;
    }
    if (isa<VectorType>(type))
      values = b.createOrFold<vector::BitCastOp>(type, values);
    if (isa<VectorType>(type) && !size)
      values = b.createOrFold<vector::ExtractOp>(values, 0);
    xegpu::StoreScatterOp::create(b, values, base, offset, mask, size,
                                  store.getL1HintAttr(), store.getL2HintAttr(),
                                  store.getL3HintAttr(), nullptr);
  }
}

/// The rows and the depth of a message that loads `a`.
static Shape messageOf(Value a) {
  while (auto convert = a.getDefiningOp<xegpu::ConvertLayoutOp>())
    a = convert.getSource();
  auto load = a.getDefiningOp<xegpu::LoadNdOp>();
  return load ? blockShare(load).inst : tileShape(a);
}

/// Sums that start from zero are added to others at once, so only one tile of
/// them need be in registers.
bool Distributor::isLazy(Operation *op) const {
  auto dpas = dyn_cast_if_present<xegpu::DpasOp>(op);
  return isOurs && dpas &&
         (!dpas.getAcc() || isLazy(dpas.getAcc().getDefiningOp()));
}

/// A comes one message at a time, so that a tall tile needs few registers for
/// it. Its rows then share the cost of computing B.
void Distributor::multiply(xegpu::DpasOp dpas, Shape starts) {
  Share ofA = dpasShare(dpas, 0);
  Share ofB = dpasShare(dpas, 1);
  Share ofC = dpasShare(dpas, 2);
  Shape shapeOfA = tileShape(dpas.getLhs());
  Shape shape = tileShape(dpas);
  Type type =
      VectorType::get(ofC.inst[0], dpas.getResultType().getElementType());
  Shape message = messageOf(dpas.getLhs());

  if (starts.empty())
    starts = ownPositions(shape, ofC.digits, ofC.inst);

  // Each instruction, in the order of these numbers.
  std::vector<std::array<int64_t, 5>> steps;
  for (int64_t position : starts)
    for (int64_t k = 0; k < shapeOfA[1]; k += ofA.inst[1])
      steps.push_back({k / message[1], position / shape[1] / message[0], k,
                       position / shape[1], position % shape[1]});
  llvm::sort(steps);

  std::map<int64_t, Value> operandsOfB;
  auto operandOfB = [&](int64_t k, int64_t column) {
    int64_t position = k * shape[1] + column;
    Value &operand = operandsOfB[position];
    if (!operand)
      operand = valueOf(dpas.getRhs(),
                        instTile(tileShape(dpas.getRhs()), ofB, position));
    return operand;
  };
  for (auto [deepMessage, tallMessage, k, row, column] : steps) {
    Value right = operandOfB(k, column);
    Value left =
        valueOf(dpas.getLhs(), instTile(shapeOfA, ofA, row * shapeOfA[1] + k),
                /*asVector=*/true);
    Selection sums = instTile(shape, ofC, row * shape[1] + column);
    Value soFar = k > 0 || dpas.getAcc()
                      ? valueOf(k > 0 ? dpas.getResult() : dpas.getAcc(), sums,
                                /*asVector=*/true)
                      : arith::ConstantOp::create(b, b.getZeroAttr(type));
    define(dpas, sums,
           xegpu::DpasOp::create(b, type, left, right, soFar, nullptr, nullptr,
                                 nullptr)
               .getResult());
  }
}

} // namespace xetune
