// The operations on tiles that become messages and dpas instructions.
#include "codegen/compiler/distribution/Distributor.h"
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/KernelLevel.h"

using namespace mlir;

namespace xetune {

/// One block message of an access.
struct Distributor::Message {
  Value descriptor;
  SmallVector<OpFoldResult> offsets;
  /// In the order of a lane's vector.
  Selection elements;
};

template <typename Access>
static SmallVector<OpFoldResult> offsetsOf(Operation *op) {
  auto access = dyn_cast<Access>(op);
  return access ? access.getMixedOffsets() : SmallVector<OpFoldResult>();
}

Distributor::Message Distributor::blockMessage(Operation *access,
                                               int64_t position) {
  Value old = access->getOperand(isa<xegpu::StoreNdOp>(access) ? 1 : 0);
  auto type = cast<xegpu::TensorDescType>(old.getType());
  std::optional<Descriptor> matrix = Descriptor::of(mapping.lookup(old));
  SmallVector<OpFoldResult> start = offsetsOf<xegpu::LoadNdOp>(access);
  start.append(offsetsOf<xegpu::StoreNdOp>(access));
  start.append(offsetsOf<xegpu::PrefetchNdOp>(access));
  if (!matrix || start.size() != 2 || type.getArrayLength() != 1 ||
      !type.getBoundaryCheck() ||
      type.getMemorySpace() != xegpu::MemorySpace::Global)
    throw Undistributable(
        "a block access needs a plain matrix and two offsets");

  Shape shape = type.getShape().vec();
  Share share = blockShare(access);
  BlockLanes lanes = blockLanes(access);
  int64_t width = kLanes * lanes.width;
  // Only a plain load reads several blocks at once.
  if (isa<xegpu::PrefetchNdOp>(access) || lanes.isTransposed)
    width = share.inst[1];
  else if (!matrix->allowsBlockIo() || isa<xegpu::StoreNdOp>(access))
    share.inst[1] = width;
  if (lanes.isTransposed)
    share.inst[0] = kLanes * lanes.width;

  Message message{.descriptor = matrix->create(b, b.getLoc(), share.inst[0],
                                               width, share.inst[1] / width),
                  .elements = instTile(shape, share, position)};
  Shape &positions = message.elements.positions;
  Shape origin = coordinatesOf(positions.front(), shape);
  // The blocks come one after another, and a transposed one column by column.
  llvm::stable_sort(positions, [&](int64_t x, int64_t y) {
    int64_t unit = lanes.isTransposed ? 1 : width;
    return x % shape[1] / unit < y % shape[1] / unit;
  });
  for (size_t dim : {0, 1}) {
    auto value = dyn_cast<Value>(start[dim]);
    Index offset =
        value ? scalarOf(value).scalar : *getConstantIntValue(start[dim]);
    for (const Digit &digit : only(Digit::Subgroup, share.digits))
      if (auto [along, step] = stepOf(digit, shape); along == dim)
        offset = narrow(offset) + valueOf(digit) * step;
    // A message has 32 bits for it.
    message.offsets.push_back(b.createOrFold<arith::IndexCastOp>(
        b.getIndexType(), (offset + origin[dim]).as(b, b.getI32Type())));
  }
  return message;
}

void Distributor::writeMessage(xegpu::LoadNdOp load, int64_t position) {
  if (load.getTranspose() ||
      tileShape(load) != load.getTensorDescType().getShape().vec())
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
static Type messageType(Value tile, int64_t chunk) {
  Type element = getElementTypeOrSelf(tile);
  int64_t bits = chunk * element.getIntOrFloatBitWidth();
  if (chunk > 1 && bits % 32 == 0 && isOnlyMoved(tile))
    return VectorType::get(bits / 32, IntegerType::get(tile.getContext(), 32));
  return chunk > 1 ? VectorType::get(chunk, element) : element;
}

/// An address in which the offset's constant comes last, so that Intel's
/// compiler can put it into the message.
static Value addressOf(IrBuilder &b, Value base, const Index &offset,
                       Value tile) {
  if (isa<MemRefType>(base.getType()))
    base = memref::ExtractAlignedPointerAsIndexOp::create(b, base);
  else
    base = b.createOrFold<arith::IndexCastOp>(b.getIndexType(), base);
  Index address =
      Index(b, base) +
      offset * (getElementTypeOrSelf(tile).getIntOrFloatBitWidth() / 8);
  return arith::IndexCastOp::create(b, b.getI64Type(),
                                    address.as(b, b.getIndexType()));
}

/// Null for a message of one element, which is a scalar.
static IntegerAttr chunkSize(IrBuilder &b, Type message) {
  auto vector = dyn_cast<VectorType>(message);
  return vector && vector.getNumElements() > 1
             ? b.getI64IntegerAttr(vector.getNumElements())
             : nullptr;
}

template <typename Access>
static void checkElementwise(Access access, Value tile) {
  if (!access.getOffsets() || tileShape(access.getOffsets()) != tileShape(tile))
    throw Undistributable(
        "a scattered access needs an offset for each element");
}

void Distributor::writeMessage(xegpu::LoadGatherOp load, int64_t position) {
  checkElementwise(load, load.getValue());
  Shape shape = tileShape(load);
  Share share = scatteredShare(load, shape);
  int64_t chunk = share.inst.back();
  Selection first{.digits = share.digits,
                  .positions = {position - position % chunk}};
  Index offset =
      indexOf(elementsOf(load.getOffsets(), first).front(), b.getIndexType());
  Value mask = valueOf(load.getMask(), first);
  Value source = mapping.lookup(load.getSource());
  Type type = messageType(load, chunk);
  Value loaded;
  if (isShared(source.getType())) {
    if (!matchPattern(mask, m_One()))
      throw Undistributable("a load from SLM has a mask");
    Value at = offset.as(b, b.getIndexType());
    type = VectorType::get(chunk, getElementTypeOrSelf(source));
    if (chunk > 1)
      loaded = vector::LoadOp::create(b, cast<VectorType>(type), source, at);
    else
      loaded = memref::LoadOp::create(b, source, at);
  } else {
    IntegerAttr size = chunkSize(b, type);
    Value address = addressOf(b, source, offset, load);
    loaded = xegpu::LoadGatherOp::create(
        b, size ? type : getElementTypeOrSelf(type), address,
        Index().as(b, b.getIndexType()), mask, size, load.getL1HintAttr(),
        load.getL2HintAttr(), load.getL3HintAttr(), nullptr);
  }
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
  checkElementwise(store, tile);
  Shape shape = tileShape(tile);
  Share share = scatteredShare(store, shape);
  if (!saysLanes(store) && shares.contains(tile))
    share.digits = shares.lookup(tile).digits;
  Value isFirst = isFirstCopy(share).value(b);
  Value destination = mapping.lookup(store.getDest());
  Type type = messageType(tile, share.inst.back());
  Shape starts = ownPositions(shape, share.digits, share.inst);
  // A late load serves every row, so each of its columns is finished in turn.
  if (!pending.empty())
    std::ranges::stable_sort(
        starts, {}, [&](int64_t start) { return start % shape.back(); });
  for (int64_t start : starts) {
    Value values = valueOf(tile, instTile(shape, share, start));
    Selection first{.digits = share.digits, .positions = {start}};
    Index offset = indexOf(elementsOf(store.getOffsets(), first).front(),
                           b.getIndexType());
    Value mask =
        b.createOrFold<arith::AndIOp>(valueOf(store.getMask(), first), isFirst);
    if (isShared(destination.getType())) {
      if (!matchPattern(mask, m_One()))
        throw Undistributable("a store to SLM has a mask");
      Value at = offset.as(b, b.getIndexType());
      if (share.inst.back() > 1)
        vector::StoreOp::create(b, values, destination, at);
      else
        memref::StoreOp::create(b, values, destination, at);
      continue;
    }
    Value address = addressOf(b, destination, offset, tile);
    IntegerAttr size = chunkSize(b, type);
    if (isa<VectorType>(type))
      values = b.createOrFold<vector::BitCastOp>(type, values);
    if (isa<VectorType>(type) && !size)
      values = b.createOrFold<vector::ExtractOp>(values, 0);
    xegpu::StoreScatterOp::create(b, values, address,
                                  Index().as(b, b.getIndexType()), mask, size,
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
                       position % shape[1], position / shape[1]});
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
  for (auto [deepMessage, tallMessage, k, column, row] : steps) {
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
