#include "codegen/compiler/distribution/Distributor.h"

#include "codegen/compiler/distribution/DistributeTiles.h"
#include "codegen/compiler/passes/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace xetune {

Distributor::Distributor(gpu::GPUFuncOp kernel, bool isOurs)
    : kernel(kernel), isOurs(isOurs), b(kernel.getLoc(), kernel.getContext()) {}

void Distributor::write(gpu::GPUFuncOp copy) {
  if (!kernel.getBody().hasOneBlock())
    throw Undistributable("the kernel has several blocks");
  shares = inferShares(kernel);
  Block &entry = copy.getBody().emplaceBlock();
  for (BlockArgument argument : kernel.front().getArguments())
    mapping.map(argument,
                entry.addArgument(argument.getType(), argument.getLoc()));
  b.setInsertionPointToEnd(&entry);
  ids[Digit::Subgroup] =
      Index(b, gpu::SubgroupIdOp::create(b, b.getIndexType(), nullptr));
  ids[Digit::Lane] = Index(b, gpu::LaneIdOp::create(b, nullptr), 1, kLanes - 1);
  writeBlock(kernel.front(), entry);
}

void Distributor::writeBlock(Block &from, Block &to) {
  OpBuilder::InsertionGuard guard(b);
  open.emplace_back(&from, &to);
  for (Operation &op : from) {
    b.setInsertionPointToEnd(&to);
    b.setLoc(op.getLoc());
    visit(&op);
  }
  pending.clear();
  open.pop_back();
}

void Distributor::moveToBlockOf(Value value) {
  auto *frame = llvm::find_if(
      open, [&](auto each) { return each.first == value.getParentBlock(); });
  if (frame == &open.back())
    b.setInsertionPointToEnd(frame->second);
  else
    b.setInsertionPoint(&frame->second->back());
}

/// A load's messages wait for their first use, but not past a side effect.
void Distributor::loadPending(bool butLate) {
  for (Operation *load : std::exchange(pending, {})) {
    if (butLate && load->hasAttr(kLateAttribute)) {
      pending.push_back(load);
      continue;
    }
    Value tile = load->getResult(0);
    Digits digits = shares.lookup(tile).digits;
    // Padding is put in at once, since the GPU has few registers for masks.
    if (Operation *user = tile.hasOneUse() ? *tile.user_begin() : nullptr;
        isOurs && isa<xegpu::LoadGatherOp>(load) &&
        isa_and_present<arith::SelectOp>(user)) {
      Share share = scatteredShare(load, tileShape(tile));
      for (int64_t position : ownPositions(tileShape(tile), digits, share.inst))
        elementsOf(user->getResult(0),
                   instTile(tileShape(tile), share, position));
    }
    // A transposed tile is needed column by column.
    Shape positions = ownPositions(tileShape(tile), digits);
    if (isa<xegpu::LoadNdOp>(load) && blockLanes(load).isTransposed)
      std::ranges::stable_sort(
          positions, {},
          [width = tileShape(tile).back()](int64_t at) { return at % width; });
    elementsOf(tile, {.digits = digits, .positions = positions});
  }
}

static bool hasTiles(Operation *op) {
  return llvm::any_of(op->getOperandTypes(),
                      llvm::IsaPred<VectorType, xegpu::TensorDescType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>);
}

void Distributor::visit(Operation *op) {
  if (isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::YieldOp, scf::ConditionOp>(
          op))
    return visitControlFlow(op);
  if (op->getNumRegions() > 0)
    throw Undistributable(op);
  if (!hasTiles(op))
    return visitScalar(op);
  if (isa<xegpu::StoreNdOp, xegpu::StoreScatterOp, xegpu::StoreMatrixOp,
          xegpu::PrefetchNdOp>(op))
    loadPending(/*butLate=*/true);
  TypeSwitch<Operation *>(op)
      .Case<xegpu::LoadNdOp, xegpu::LoadGatherOp, xegpu::LoadMatrixOp>(
          [&](auto) { pending.push_back(op); })
      .Case([&](xegpu::StoreNdOp store) { storeBlocks(store); })
      .Case([&](xegpu::PrefetchNdOp prefetch) { prefetchBlocks(prefetch); })
      .Case([&](xegpu::StoreScatterOp store) { scatter(store); })
      .Case([&](xegpu::StoreMatrixOp store) { storeMatrix(store); })
      .Case([&](xegpu::DpasOp dpas) {
        if (!isLazy(dpas))
          multiply(dpas);
      })
      .Case<vector::MultiDimReductionOp, vector::ReductionOp>(
          [&](auto reduction) { visitReduction(reduction); })
      .Default([&](auto) {
        if (!isMemoryEffectFree(op) || op->getNumResults() != 1)
          throw Undistributable(op);
        if (Value result = op->getResult(0); tileShape(result).empty())
          mapping.map(result, valueOf(result, {.positions = {0}}));
      });
}

void Distributor::visitScalar(Operation *op) {
  if (op->hasAttr(kPacingAttribute)) {
    b.clone(*op);
    return;
  }
  if (!isMemoryEffectFree(op) && !hasSingleEffect<MemoryEffects::Read>(op) &&
      !op->hasTrait<OpTrait::IsTerminator>())
    loadPending();
  if (isa<gpu::BarrierOp>(op))
    return barrier();
  if (!op->hasTrait<OpTrait::Elementwise>() || op->getNumResults() != 1 ||
      !op->getResult(0).getType().isIntOrIndexOrFloat()) {
    b.clone(*op, mapping);
    return;
  }
  Elements operands;
  for (Value operand : op->getOperands())
    operands.push_back(scalarOf(operand));
  Value result = op->getResult(0);
  scalars[result] = applyToScalars(op, operands).scalar;
  mapping.map(result, scalars[result].as(b, result.getType()));
}

Descriptor Distributor::matrixOf(Value descriptor) {
  std::optional<Descriptor> matrix = Descriptor::of(mapping.lookup(descriptor));
  if (!matrix ||
      cast<xegpu::TensorDescType>(descriptor.getType()).getMemorySpace() !=
          xegpu::MemorySpace::Global)
    throw Undistributable("a descriptor is of no matrix in global memory");
  return *matrix;
}

std::vector<Selection> Distributor::partsOf(Value value) {
  Share share = shares.lookup(value);
  Shape shape = tileShape(value);
  std::vector<Selection> parts;
  for (int64_t position : ownPositions(shape, share.digits, share.inst))
    parts.push_back(instTile(shape, share, position));
  return parts;
}

void Distributor::receive(ValueRange values, ValueRange parts) {
  auto next = parts.begin();
  for (Value value : values)
    if (auto block = dyn_cast<xegpu::TensorDescType>(value.getType()))
      mapping.map(value, Descriptor{.source = *next++,
                                    .elementType = block.getElementType(),
                                    .rows = *next++,
                                    .columns = *next++,
                                    .rowStride = *next++,
                                    .columnStride = b.getIndexAttr(1)}
                             .create(b, 1, kLanes));
    else if (tileShape(value).empty())
      mapping.map(value, *next++);
    else
      for (const Selection &part : partsOf(value))
        define(value, part, *next++);
}

/// A descriptor is passed as its matrix's address, sizes and pitch, since its
/// accesses may differ in their messages.
void Distributor::visitControlFlow(Operation *op) {
  if (op->getNumRegions() > 0)
    loadPending();
  auto typesOf = [&](ValueRange values) {
    SmallVector<Type> types;
    for (Value value : values) {
      bool isGrouped = !shares.lookup(value).inst.empty();
      if (Type index = b.getIndexType();
          isa<xegpu::TensorDescType>(value.getType()))
        types.append({b.getI64Type(), index, index, index});
      else
        for (const Selection &part : partsOf(value))
          types.push_back(
              tileType(isGrouped ? Shape{std::ssize(part.positions)} : Shape{},
                       getElementTypeOrSelf(value)));
    }
    return types;
  };
  OperationState state(op->getLoc(), op->getName());
  for (OpOperand &use : op->getOpOperands())
    if (isa<xegpu::TensorDescType>(use.get().getType())) {
      Descriptor matrix = matrixOf(use.get());
      if (!isOneInteger(matrix.columnStride))
        throw Undistributable("a matrix that is passed on must be row-major");
      state.addOperands(matrix.address(b));
      state.addOperands(getValueOrCreateConstantIndexOp(
          b, b.getLoc(), {matrix.rows, matrix.columns, matrix.rowStride}));
    } else if (tileShape(use.get()).empty()) {
      state.addOperands(mapping.lookup(use.get()));
    } else {
      for (const Selection &part : partsOf(receiverOf(use)))
        state.addOperands(valueOf(
            use.get(), part, !shares.lookup(receiverOf(use)).inst.empty()));
    }
  state.addAttributes(op->getRawDictionaryAttrs().getValue());
  state.addTypes(typesOf(op->getResults()));
  state.propertiesAttr = op->getPropertiesAsAttribute();
  for (unsigned i = 0; i < op->getNumRegions(); ++i)
    state.addRegion();
  Operation *copy = b.OpBuilder::create(state);

  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    Block &block = to.emplaceBlock();
    for (Type type : typesOf(from.getArguments()))
      block.addArgument(type, op->getLoc());
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(&block);
    receive(from.getArguments(), block.getArguments());
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      std::optional<int64_t> first = getConstantIntValue(loop.getLowerBound());
      std::optional<int64_t> end = getConstantIntValue(loop.getUpperBound());
      std::optional<int64_t> step = getConstantIntValue(loop.getStep());
      if (first && end && step && *first >= 0 && *end > *first && *step > 0)
        scalars[loop.getInductionVar()] =
            Index(b, block.getArgument(0), std::gcd(*first, *step),
                  *end - 1 - (*end - 1 - *first) % *step);
    }
    writeBlock(from.front(), block);
  }
  receive(op->getResults(), copy->getResults());
}

} // namespace xetune
