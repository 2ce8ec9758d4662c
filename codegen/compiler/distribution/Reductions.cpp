// A reduction is made within each lane, then across lanes with shuffles, and
// then across subgroups through SLM.
#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/distribution/Distributor.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace xetune {

Digits Distributor::reducedDigits(vector::MultiDimReductionOp op) {
  Digits digits = shares.lookup(op.getSource()).digits;
  std::erase_if(digits, [&](const Digit &digit) {
    return !op.isReducedDim(
        int64_t(stepOf(digit, tileShape(op.getSource())).first));
  });
  return digits;
}

/// Combines scalars as a balanced tree.
static Value combine(IrBuilder &b, vector::CombiningKind kind,
                     SmallVector<Value> values) {
  for (size_t next = 0; next + 1 < values.size(); next += 2)
    values.push_back(vector::makeArithReduction(
        b, b.getLoc(), kind, values[next], values[next + 1]));
  return values.back();
}

static Value acrossLanes(IrBuilder &b, vector::CombiningKind kind, Value value,
                         const Digits &digits) {
  auto how =
      gpu::symbolizeAllReduceOperation(vector::stringifyCombiningKind(kind));
  for (const Digit &digit : digits)
    value = gpu::SubgroupReduceOp::create(
        b, value, how.value(), /*uniform=*/true,
        digit.count == kLanes ? std::nullopt
                              : std::optional<uint32_t>(digit.count),
        uint32_t(digit.divisor));
  return value;
}

Value Distributor::reduceInSubgroup(vector::MultiDimReductionOp op,
                                    int64_t position) {
  Shape shape = tileShape(op.getSource());
  Share line{.digits = shares.lookup(op.getSource()).digits, .inst = shape};
  Shape kept = coordinatesOf(position, tileShape(op));
  Shape start;
  for (size_t dim = 0, next = 0; dim < shape.size(); ++dim) {
    bool isReduced = op.isReducedDim(int64_t(dim));
    start.push_back(isReduced ? 0 : kept[next++]);
    line.inst[dim] = isReduced ? shape[dim] : 1;
  }
  // Each run is combined before the next is computed, to save registers.
  constexpr size_t kRun = 8;
  Selection all = instTile(shape, line, positionOf(start, shape));
  SmallVector<Value> values;
  for (ArrayRef<int64_t> left = all.positions; !left.empty();
       left = left.drop_front(std::min(kRun, left.size()))) {
    SmallVector<Value> run;
    for (const Element &element :
         elementsOf(op.getSource(), {.digits = all.digits,
                                     .positions = left.take_front(kRun).vec()}))
      run.push_back(assemble(element, getElementTypeOrSelf(op.getSource())));
    values.push_back(combine(b, op.getKind(), run));
  }
  return acrossLanes(b, op.getKind(), combine(b, op.getKind(), values),
                     only(Digit::Lane, reducedDigits(op)));
}

/// In SLM, each subgroup has a row with its part of each of its totals. If the
/// lanes have different totals, each has a slot of its own.
static Index slotOf(const Index &subgroup, const Index &lane,
                    const Share &totals, const Shape &positions,
                    int64_t position) {
  Index slot = subgroup * std::ssize(positions) +
               (llvm::find(positions, position) - positions.begin());
  return only(Digit::Lane, totals.digits).empty() ? slot : slot * kLanes + lane;
}

void Distributor::visitReduction(vector::MultiDimReductionOp op) {
  Share share = shares.lookup(op);
  Selection all{.digits = share.digits,
                .positions = ownPositions(tileShape(op), share.digits)};
  Digits reduced = reducedDigits(op);
  if (!reduced.empty())
    loadPending();
  if (!only(Digit::Subgroup, reduced).empty()) {
    std::optional<ArrayRef<int32_t>> block = kernel.getKnownBlockSize();
    if (!block)
      throw Undistributable(
          "a reduction across subgroups needs known_block_size");
    bool differsByLane = !only(Digit::Lane, share.digits).empty();
    int64_t size = product({block->begin(), block->end()}) *
                   std::ssize(all.positions) / (differsByLane ? 1 : kLanes);
    SmallVector<Value> parts;
    for (int64_t position : all.positions)
      parts.push_back(reduceInSubgroup(op, position));
    // Each reduction has a buffer of its own, so that one barrier is enough
    // unless an earlier iteration may still be reading it.
    if (op->getParentOfType<LoopLikeOpInterface>())
      barrier();
    Value buffer = buffers[op] = memref::AllocaOp::create(
        b, MemRefType::get(size, parts.front().getType(),
                           MemRefLayoutAttrInterface(),
                           b.getI64IntegerAttr(kSharedMemory)));
    Value stores =
        (differsByLane ? Condition() : idOf(Digit::Lane) < 1).value(b);
    {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(scf::IfOp::create(b, stores).thenBlock());
      for (auto [position, part] : llvm::zip(all.positions, parts))
        memref::StoreOp::create(b, part, buffer,
                                slotOf(idOf(Digit::Subgroup), idOf(Digit::Lane),
                                       share, all.positions, position)
                                    .as(b, b.getIndexType()));
    }
    barrier();
  }
  if (tileShape(op).empty())
    mapping.map(op.getResult(), assemble(totalOf(op, 0), op.getType()));
  else if (!reduced.empty() && !buffers.contains(op))
    elementsOf(op, all);
}

void Distributor::visitReduction(vector::ReductionOp op) {
  Digits digits = shares.lookup(op.getVector()).digits;
  if (!only(Digit::Subgroup, digits).empty())
    throw Undistributable("only a multi_reduction can span subgroups");
  SmallVector<Value> values;
  for (int64_t position : ownPositions(tileShape(op.getVector()), digits))
    values.push_back(
        valueOf(op.getVector(), {.digits = digits, .positions = {position}}));
  values = {
      acrossLanes(b, op.getKind(), combine(b, op.getKind(), values), digits)};
  if (op.getAcc())
    values.push_back(mapping.lookup(op.getAcc()));
  mapping.map(op.getResult(), combine(b, op.getKind(), values));
}

Value Distributor::fetchTotal(vector::MultiDimReductionOp op,
                              int64_t position) {
  Share share = shares.lookup(op);
  Shape positions = ownPositions(tileShape(op), share.digits);
  Digits digits = only(Digit::Subgroup, reducedDigits(op));
  Index first = idOf(Digit::Subgroup);
  Position counts;
  int64_t parts = 1;
  for (const Digit &digit : digits) {
    first = first - valueOf(digit) * digit.divisor;
    counts.emplace_back(digit.count);
    parts *= digit.count;
  }
  // If the lanes have the same total, they share out its parts.
  bool isShared = only(Digit::Lane, share.digits).empty();
  Index lane = idOf(Digit::Lane);
  SmallVector<Value> values;
  for (int64_t done = 0; done < parts; done += isShared ? kLanes : 1) {
    Index number = isShared ? lane + done : done;
    Condition exists = number < parts;
    Index subgroup = first;
    Position steps = delinearize(
        exists.always() ? number : minimum(number, parts - 1), counts);
    for (auto [digit, step] : llvm::zip(digits, steps))
      subgroup = subgroup + step * digit.divisor;
    Value part = memref::LoadOp::create(
        b, buffers.at(op),
        slotOf(subgroup, lane, share, positions, position)
            .as(b, b.getIndexType()));
    // A repeated part changes only a sum, a product or a parity.
    using enum vector::CombiningKind;
    if (!exists.always() && llvm::is_contained({ADD, MUL, XOR}, op.getKind())) {
      TypedAttr neutral = op.getKind() == MUL ? b.getOneAttr(part.getType())
                                              : b.getZeroAttr(part.getType());
      part = arith::SelectOp::create(b, exists.value(b), part,
                                     arith::ConstantOp::create(b, neutral));
    }
    values.push_back(part);
  }
  Value total = combine(b, op.getKind(), values);
  return isShared
             ? acrossLanes(b, op.getKind(), total,
                           {{.id = Digit::Lane, .divisor = 1, .count = kLanes}})
             : total;
}

Element Distributor::totalOf(vector::MultiDimReductionOp op, int64_t position) {
  Value start = valueOf(op.getAcc(), {.digits = shares.lookup(op).digits,
                                      .positions = {position}});
  Value total = buffers.contains(op) ? fetchTotal(op, position)
                                     : reduceInSubgroup(op, position);
  return fromValue(
      vector::makeArithReduction(b, b.getLoc(), op.getKind(), total, start));
}

/// What all lanes share is fetched and computed again after a barrier. Intel's
/// CPU OpenCL runtime keeps one subgroup's totals for all when they live from
/// one barrier past another.
void Distributor::barrier() {
  gpu::BarrierOp::create(b);
  for (auto &[key, table] : known) {
    Operation *op = Value::getFromOpaquePointer(key.first).getDefiningOp();
    if (op && only(Digit::Lane, key.second).empty() &&
        (buffers.contains(op) || op->hasTrait<OpTrait::Elementwise>()))
      table.clear();
  }
}

} // namespace xetune
