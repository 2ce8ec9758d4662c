#include "codegen/compiler/distribution/Distributor.h"

#include "codegen/compiler/distribution/DistributeTiles.h"
#include "codegen/compiler/passes/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace xetune {

Distributor::Distributor(gpu::GPUFuncOp kernel, bool isOurs)
    : kernel(kernel), isOurs(isOurs), shares(inferShares(kernel)),
      b(kernel.getLoc(), kernel.getContext()) {}

void Distributor::write(gpu::GPUFuncOp copy) {
  if (!kernel.getBody().hasOneBlock())
    throw Undistributable("the kernel has several blocks");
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
    elementsOf(tile, {.digits = digits,
                      .positions = ownPositions(tileShape(tile), digits)});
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
    throw Undistributable("it cannot enter " +
                          op->getName().getStringRef().str());
  if (!hasTiles(op))
    return visitScalar(op);
  if (isa<xegpu::StoreNdOp, xegpu::StoreScatterOp, xegpu::PrefetchNdOp>(op))
    loadPending(/*butLate=*/true);
  TypeSwitch<Operation *>(op)
      .Case<xegpu::LoadNdOp, xegpu::LoadGatherOp>(
          [&](auto) { pending.push_back(op); })
      .Case([&](xegpu::StoreNdOp store) { storeBlocks(store); })
      .Case([&](xegpu::PrefetchNdOp prefetch) { prefetchBlocks(prefetch); })
      .Case([&](xegpu::StoreScatterOp store) { scatter(store); })
      .Case([&](xegpu::DpasOp dpas) {
        if (!isLazy(dpas))
          multiply(dpas);
      })
      .Case([&](vector::MultiDimReductionOp reduction) {
        visitReduction(reduction);
      })
      .Default([&](auto) {
        if (!isMemoryEffectFree(op) || op->getNumResults() != 1 ||
            tileShape(op->getResult(0)).empty())
          throw Undistributable("it cannot distribute " +
                                op->getName().getStringRef().str());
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
  if (op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() == 1) {
    Elements operands;
    for (Value operand : op->getOperands())
      operands.push_back(scalarOf(operand));
    if (std::optional<Element> folded = foldIndices(op, operands)) {
      Value result = op->getResult(0);
      scalars[result] = folded->scalar;
      return mapping.map(result, folded->scalar.as(b, result.getType()));
    }
  }
  b.clone(*op, mapping);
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
    if (tileShape(value).empty())
      mapping.map(value, *next++);
    else
      for (const Selection &part : partsOf(value))
        define(value, part, *next++);
}

/// The value that an operand of a loop, a branch or their terminators becomes.
static Value receiverOf(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return loop.getTiedLoopRegionIterArg(&use);
  if (isa<scf::ConditionOp>(op))
    return op->getParentOp()->getResult(number - 1);
  Operation *owner = isa<scf::YieldOp>(op) ? op->getParentOp() : op;
  if (auto loop = dyn_cast<scf::WhileOp>(owner))
    return loop.getBeforeArguments()[number];
  return owner->getResult(number);
}

void Distributor::visitControlFlow(Operation *op) {
  if (op->getNumRegions() > 0)
    loadPending();
  auto typesOf = [&](ValueRange values) {
    SmallVector<Type> types;
    for (Value value : values) {
      bool isGrouped = !shares.lookup(value).inst.empty();
      if (isa<xegpu::TensorDescType>(value.getType()))
        throw Undistributable("a loop or a branch passes a descriptor");
      for (const Selection &part : partsOf(value))
        types.push_back(
            tileType(isGrouped ? Shape{std::ssize(part.positions)} : Shape{},
                     getElementTypeOrSelf(value)));
    }
    return types;
  };
  OperationState state(op->getLoc(), op->getName());
  for (OpOperand &use : op->getOpOperands())
    if (tileShape(use.get()).empty())
      state.addOperands(mapping.lookup(use.get()));
    else
      for (const Selection &part : partsOf(receiverOf(use)))
        state.addOperands(valueOf(
            use.get(), part, !shares.lookup(receiverOf(use)).inst.empty()));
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
