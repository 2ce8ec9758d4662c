// The pure operations on tiles, which are computed when an element is asked
// for.
#include "codegen/compiler/distribution/Distributor.h"
#include "codegen/compiler/passes/BuiltinCall.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;

namespace xetune {

/// Where the operand of a view has the selected elements, if `op` is a view.
static std::optional<Selection> throughView(Operation *op,
                                            const Selection &selection) {
  auto through = [&](CoordinateMap map) {
    return mapped(selection, tileShape(op->getResult(0)),
                  tileShape(op->getOperand(0)), map);
  };
  return TypeSwitch<Operation *, std::optional<Selection>>(op)
      .Case<vector::ShapeCastOp, xegpu::ConvertLayoutOp>(
          [&](auto) { return selection; })
      .Case([&](vector::BroadcastOp wider) {
        Shape source = tileShape(wider.getSource());
        return through([&](Shape at) {
          at.erase(at.begin(), at.end() - std::ssize(source));
          for (auto [coordinate, extent] : llvm::zip(at, source))
            coordinate %= extent;
          return at;
        });
      })
      .Case([&](vector::TransposeOp turn) {
        return through([&](const Shape &at) {
          return permuted(at, invertPermutationVector(turn.getPermutation()));
        });
      })
      .Case([&](vector::ExtractStridedSliceOp slice) {
        return through([&](Shape at) {
          for (auto [coordinate, first] :
               llvm::zip(at, getI64SubArray(slice.getOffsets())))
            coordinate += first;
          return at;
        });
      })
      .Case([&](vector::ExtractOp part) {
        if (part.hasDynamicPosition())
          throw Undistributable(op);
        return through([&](Shape at) {
          at.insert(at.begin(), part.getStaticPosition().begin(),
                    part.getStaticPosition().end());
          return at;
        });
      })
      .Default(std::nullopt);
}

Elements Distributor::elementsOf(Value value, const Selection &selection) {
  if (mapping.contains(value) && tileShape(value).empty())
    return Elements(selection.positions.size(), scalarOf(value));
  Operation *op = value.getDefiningOp();
  if (std::optional<Selection> behind =
          op ? throughView(op, selection) : std::nullopt)
    return elementsOf(op->getOperand(0), *behind);

  auto &table = known[{value.getAsOpaquePointer(), selection.digits}];
  SetVector<int64_t> missing;
  for (int64_t position : selection.positions)
    if (!table.contains(position))
      missing.insert(position);
  // SPIR-V has vectors of these lengths. Widened nibbles stay a whole operand
  // of dpas, which takes them as they were.
  size_t most = widensNibbles(op) ? 2 * kLanes : kLanes;
  for (ArrayRef<int64_t> left = missing.getArrayRef(); !left.empty();) {
    if (!op || op->getNumRegions() > 0 ||
        (isa<xegpu::DpasOp>(op) && !isLazy(op)))
      throw Undistributable("an element would have to move to another lane");
    size_t count = std::bit_floor(std::min(left.size(), most));
    OpBuilder::InsertionGuard guard(b);
    Location user = b.getLoc();
    moveToBlockOf(value);
    b.setLoc(op->getLoc());
    compute(op, {.digits = selection.digits,
                 .positions = left.take_front(count).vec()});
    b.setLoc(user);
    left = left.drop_front(count);
  }
  Elements elements;
  for (int64_t position : selection.positions)
    elements.push_back(table.at(position));
  return elements;
}

/// Whether the elements are neighbours in one vector.
static bool isRun(ArrayRef<Element> elements) {
  return llvm::all_of(llvm::enumerate(elements), [&](auto each) {
    return each.value().vector && each.value().vector == elements[0].vector &&
           each.value().place == elements[0].place + int64_t(each.index());
  });
}

Value Distributor::assemble(ArrayRef<Element> elements, Type type,
                            bool asVector) {
  int64_t count = std::ssize(elements);
  auto scalar = [&](const Element &element) -> Value {
    if (element.vector)
      return b.createOrFold<vector::ExtractOp>(element.vector, element.place);
    return element.scalar.as(b, type);
  };
  if (count == 1 && !asVector)
    return scalar(elements[0]);
  if (isRun(elements))
    return runOf(b, elements[0].vector, elements[0].place, count);
  if (llvm::all_equal(elements))
    return broadcastTo(b, scalar(elements[0]), {count});
  return b.createOrFold<vector::FromElementsOp>(
      VectorType::get(count, type), llvm::map_to_vector(elements, scalar));
}

Value Distributor::valueOf(Value value, const Selection &selection,
                           bool asVector) {
  return assemble(elementsOf(value, selection), getElementTypeOrSelf(value),
                  asVector);
}

Index Distributor::asIndex(const Element &element, Type type) {
  return element.vector ? Index(b, assemble(element, type)) : element.scalar;
}

Element Distributor::fromValue(Value scalar) {
  if (APInt bits; matchPattern(scalar, m_ConstantInt(&bits)))
    return {.scalar = bits.getBitWidth() == 1 ? int64_t(bits.getZExtValue())
                                              : bits.getSExtValue()};
  return {.scalar = Index(b, scalar)};
}

Element Distributor::scalarOf(Value value) {
  auto found = scalars.find(value);
  return found != scalars.end() ? Element{.scalar = found->second}
                                : fromValue(mapping.lookup(value));
}

void Distributor::define(Value value, const Selection &selection,
                         ArrayRef<Element> made) {
  auto &table = known[{value.getAsOpaquePointer(), selection.digits}];
  for (auto [position, element] : llvm::zip_equal(selection.positions, made))
    table[position] = element;
}

void Distributor::define(Value value, const Selection &selection, Value made) {
  Elements elements;
  for (int64_t i = 0; i < std::ssize(selection.positions); ++i)
    elements.push_back(tileShape(made).empty()
                           ? fromValue(made)
                           : Element{.vector = made, .place = i});
  define(value, selection, elements);
}

/// Inside a branch with an `sg_id_range`, subgroups count from its start.
Index Distributor::idOf(Digit::Id id) {
  for (Operation *outer = b.getBlock()->getParentOp();
       outer && id == Digit::Subgroup; outer = outer->getParentOp())
    if (auto range = outer->getAttrOfType<xegpu::RangeAttr>("sg_id_range"))
      return narrow(ids[id]) - range.getStart().getInt();
  return narrow(ids[id]);
}

Index Distributor::valueOf(const Digit &digit) {
  return idOf(digit.id) / digit.divisor % digit.count;
}

/// Whether a digit moves its owners by whole repeats of a constant's pattern.
static bool repeats(DenseElementsAttr constant, const Digit &digit) {
  auto all = constant.getValues<Attribute>();
  return constant.isSplat() ||
         std::equal(all.begin() + digit.stride, all.end(), all.begin());
}

void Distributor::compute(Operation *op, const Selection &missing) {
  Value result = op->getResult(0);
  auto defineEach = [&](function_ref<Element(int64_t)> at) {
    define(result, missing, llvm::map_to_vector(missing.positions, at));
  };
  TypeSwitch<Operation *>(op)
      .Case([&](arith::ConstantOp constant) {
        auto all = dyn_cast<DenseElementsAttr>(constant.getValue());
        if (!all || !llvm::all_of(missing.digits, [&](const Digit &digit) {
              return repeats(all, digit);
            }))
          throw Undistributable("a constant differs from lane to lane");
        DenseMap<Attribute, Element> made;
        defineEach([&](int64_t position) {
          auto number = cast<TypedAttr>(all.getValues<Attribute>()[position]);
          auto [entry, isNew] = made.try_emplace(number);
          if (isNew)
            entry->second = fromValue(arith::ConstantOp::create(b, number));
          return entry->second;
        });
      })
      .Case([&](vector::StepOp) {
        Index own;
        for (const Digit &digit : missing.digits)
          own = own + valueOf(digit) * digit.stride;
        own = widen(own);
        defineEach([&](int64_t position) {
          return Element{.scalar = own + position};
        });
      })
      .Case([&](vector::BitCastOp cast) { computeBitcast(cast, missing); })
      .Case([&](vector::InsertStridedSliceOp insertion) {
        computeInsertion(insertion, missing);
      })
      .Case<xegpu::LoadNdOp, xegpu::LoadGatherOp, xegpu::LoadMatrixOp>(
          [&](auto load) {
            checkOwned(missing, shares.lookup(result));
            for (int64_t position : missing.positions)
              if (!known[{result.getAsOpaquePointer(), missing.digits}]
                       .contains(position))
                writeMessage(load, position);
          })
      .Case([&](xegpu::DpasOp dpas) {
        Share share = dpasShare(dpas, 2);
        checkOwned(missing, share);
        for (int64_t position : missing.positions)
          if (!known[{result.getAsOpaquePointer(), missing.digits}].contains(
                  position))
            multiply(dpas, {instTile(tileShape(result), share, position)
                                .positions.front()});
      })
      .Case([&](vector::MultiDimReductionOp reduction) {
        checkOwned(missing, shares.lookup(result));
        defineEach(
            [&](int64_t position) { return totalOf(reduction, position); });
      })
      .Default([&](auto) {
        if (!op->hasTrait<OpTrait::Elementwise>())
          throw Undistributable(op);
        computeElementwise(op, missing);
      });
}

/// Intel's compiler moves each byte of a part of a loaded vector, so a bitcast
/// takes as many neighbours as an operand of dpas has.
void Distributor::computeBitcast(vector::BitCastOp op,
                                 const Selection &missing) {
  constexpr int64_t kOperandBits = 256;
  int64_t fromBits = op.getSourceVectorType().getElementTypeBitWidth();
  int64_t toBits = op.getResultVectorType().getElementTypeBitWidth();
  int64_t count = std::gcd(tileShape(op).back(),
                           kOperandBits / std::max<int64_t>(toBits, 8));
  Selection source{.digits = missing.digits};
  for (Digit &digit : source.digits) {
    count = std::gcd(count, digit.stride);
    digit.stride = digit.stride * toBits / fromBits;
  }
  if (count * toBits % fromBits != 0)
    throw Undistributable("a bitcast splits an element among lanes");
  auto &table = known[{op.getResult().getAsOpaquePointer(), missing.digits}];
  for (int64_t position : missing.positions) {
    if (table.contains(position))
      continue;
    int64_t first = position - position % count;
    auto run = [](int64_t start, int64_t size) {
      Shape positions(size);
      std::iota(positions.begin(), positions.end(), start);
      return positions;
    };
    source.positions =
        run(first * toBits / fromBits, count * toBits / fromBits);
    Value bits = valueOf(op.getSource(), source, /*asVector=*/true);
    define(
        op, {.digits = missing.digits, .positions = run(first, count)},
        b.createOrFold<vector::BitCastOp>(
            VectorType::get(count, getElementTypeOrSelf(op.getType())), bits));
  }
}

void Distributor::computeInsertion(vector::InsertStridedSliceOp op,
                                   const Selection &missing) {
  Shape shape = tileShape(op);
  Shape size = tileShape(op.getValueToStore());
  size.insert(size.begin(), shape.size() - size.size(), 1);
  SmallVector<int64_t> start = getI64SubArray(op.getOffsets());
  for (const Digit &digit : missing.digits)
    if (auto [dim, step] = stepOf(digit, shape);
        std::gcd(start[dim], size[dim]) % (step * digit.count) != 0)
      throw Undistributable("an insertion cuts across a layout");
  auto within = [&](Shape at) {
    std::ranges::transform(at, start, at.begin(), std::minus());
    return at;
  };
  for (int64_t position : missing.positions) {
    Selection one{.digits = missing.digits, .positions = {position}};
    bool isInserted = llvm::equal(
        within(coordinatesOf(position, shape)), size,
        [](int64_t at, int64_t extent) { return 0 <= at && at < extent; });
    define(op, one,
           isInserted ? elementsOf(op.getValueToStore(),
                                   mapped(one, shape, size, within))
                      : elementsOf(op.getDest(), one));
  }
}

static bool isOfIntegers(Operation *op) {
  auto isInteger = [](Type type) {
    return getElementTypeOrSelf(type).isIntOrIndex();
  };
  return llvm::all_of(op->getOperandTypes(), isInteger) &&
         isInteger(op->getResult(0).getType());
}

void Distributor::computeElementwise(Operation *op, const Selection &missing) {
  SmallVector<Elements> operands;
  for (Value operand : op->getOperands())
    operands.push_back(elementsOf(operand, missing));
  auto isUniform = [](const Elements &each) { return llvm::all_equal(each); };
  auto isConstant = [](const Element &each) {
    return !each.vector && !each.scalar.variable;
  };
  // Coordinates and tables of shifts fold only element by element.
  bool folds =
      isa<arith::SelectOp>(op) && llvm::any_of(operands[0], isConstant);
  if (isOfIntegers(op))
    folds |= missing.positions.size() < 8 || !llvm::all_of(
                                                 operands,
                                                 [&](const Elements &each) {
                                                   return isUniform(each) ||
                                                          isRun(each);
                                                 });

  Value result = op->getResult(0);
  if (!folds && !llvm::all_of(operands, isUniform)) {
    SmallVector<Value> values;
    for (auto [elements, operand] : llvm::zip(operands, op->getOperands())) {
      bool isOneCondition =
          isa<arith::SelectOp>(op) && values.empty() && isUniform(elements);
      values.push_back(assemble(
          ArrayRef(elements).take_front(isOneCondition ? 1 : elements.size()),
          getElementTypeOrSelf(operand)));
    }
    return define(result, missing,
                  copyWith(op, values,
                           tileType({std::ssize(missing.positions)},
                                    getElementTypeOrSelf(result))));
  }
  Elements made;
  Elements previous;
  auto comparison = dyn_cast<arith::CmpIOp>(op);
  bool rounds =
      isa<arith::DivUIOp>(op) ||
      (comparison && comparison.getPredicate() == arith::CmpIPredicate::ult);
  for (size_t i = 0; i < missing.positions.size(); ++i) {
    auto own = llvm::map_to_vector(
        operands, [&](const Elements &each) { return each[i]; });
    // The elements of a lane's chunk then share one result.
    if (rounds && !own[0].vector && !own[1].vector && own[0].scalar.variable)
      own[0].scalar = roundedFor(own[0].scalar, own[1].scalar);
    made.push_back(ArrayRef(own) == ArrayRef(previous)
                       ? made.back()
                       : applyToScalars(op, own));
    previous.assign(own);
  }
  define(result, missing, made);
}

Value Distributor::copyWith(Operation *op, ValueRange operands, Type type) {
  OperationState state(op->getLoc(), op->getName(), operands, type);
  state.propertiesAttr = op->getPropertiesAsAttribute();
  Operation *copy = b.OpBuilder::create(state);
  SmallVector<Value> folded;
  if (failed(b.tryFold(copy, folded)) || folded.empty())
    return copy->getResult(0);
  copy->erase();
  return folded.front();
}

Element Distributor::applyToScalars(Operation *op, ArrayRef<Element> operands) {
  if (isa<arith::SelectOp>(op) && !operands[0].vector &&
      !operands[0].scalar.variable)
    return operands[operands[0].scalar.is(0) ? 2 : 1];
  if (std::optional<Element> folded = foldIndices(op, operands))
    return *folded;
  SmallVector<Value> values;
  for (auto [element, operand] : llvm::zip(operands, op->getOperands()))
    values.push_back(assemble(element, getElementTypeOrSelf(operand)));
  return fromValue(
      copyWith(op, values, getElementTypeOrSelf(op->getResult(0))));
}

std::optional<Element> Distributor::foldIndices(Operation *op,
                                                ArrayRef<Element> operands) {
  Type type = getElementTypeOrSelf(op->getOperand(0));
  Type made = getElementTypeOrSelf(op->getResult(0));
  auto isCoordinate = [&](Type each) {
    return each.isIndex() || (isOurs && each.isInteger(32));
  };
  auto comparison = dyn_cast<arith::CmpIOp>(op);
  bool isLess =
      comparison && comparison.getPredicate() == arith::CmpIPredicate::ult;
  if (!isCoordinate(type) ||
      !(isLess ||
        (isCoordinate(made) &&
         isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::DivUIOp,
             arith::RemUIOp, arith::IndexCastOp>(op))) ||
      llvm::none_of(operands, [](const Element &each) {
        return each.vector || each.scalar.variable;
      }))
    return std::nullopt;
  Index x = asIndex(operands.front(), type);
  if (isa<arith::IndexCastOp>(op))
    return Element{.scalar = made.isIndex() ? widen(x) : narrow(x)};
  Index y = asIndex(operands.back(), type);
  if (isLess)
    return fromValue((x < y).value(b));
  return Element{.scalar = isa<arith::AddIOp>(op)    ? x + y
                           : isa<arith::SubIOp>(op)  ? x - y
                           : isa<arith::MulIOp>(op)  ? x * y
                           : isa<arith::DivUIOp>(op) ? x / y
                                                     : x % y};
}

} // namespace xetune
