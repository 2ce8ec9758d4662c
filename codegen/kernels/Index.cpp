#include "codegen/kernels/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;

namespace xetune {

Shape tileShape(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getShape().vec() : Shape{};
}

Type tileType(const Shape &shape, Type element) {
  return shape.empty() ? element : VectorType::get(shape, element);
}

Value broadcastTo(IrBuilder &b, Value value, const Shape &shape) {
  if (tileShape(value) == shape)
    return value;
  Type type = tileType(shape, getElementTypeOrSelf(value));
  // Folding would repeat a row of constants for each row of the tile.
  if (SplatElementsAttr same;
      tileShape(value).empty() || matchPattern(value, m_Constant(&same)))
    return b.createOrFold<vector::BroadcastOp>(type, value);
  return vector::BroadcastOp::create(b, type, value);
}

Value runOf(IrBuilder &b, Value vector, int64_t first, int64_t count) {
  return b.createOrFold<vector::ExtractStridedSliceOp>(
      vector, ArrayRef{first}, ArrayRef{count}, ArrayRef<int64_t>{1});
}

void broadcastTogether(IrBuilder &b, MutableArrayRef<Value> values) {
  Shape common;
  for (Value value : values) {
    Shape own = tileShape(value);
    if (own.size() > common.size())
      common.insert(common.begin(), own.size() - common.size(), 1);
    for (auto [all, extent] :
         llvm::zip(llvm::reverse(common), llvm::reverse(own)))
      all = std::max(all, extent);
  }
  for (Value &value : values)
    value = broadcastTo(b, value, common);
}

static Index castTo(Type type, Index a) {
  if (!a.variable || getElementTypeOrSelf(a.variable) == type)
    return a;
  auto widened = a.variable.getDefiningOp<arith::IndexCastOp>();
  a.variable =
      widened && getElementTypeOrSelf(widened.getIn()) == type &&
              !type.isIndex()
          ? widened.getIn()
          : arith::IndexCastOp::create(
                *a.b, tileType(tileShape(a.variable), type), a.variable);
  return a;
}

Index narrow(const Index &a) {
  return a.variable ? castTo(a.b->getI32Type(), a) : a;
}

Index widen(const Index &a) {
  return a.variable ? castTo(a.b->getIndexType(), a) : a;
}

Value Index::as(IrBuilder &builder, Type type) const {
  Value cast = castTo(type, *this).variable;
  if (cast && constant == 0)
    return cast;
  // Only a position that is masked off can exceed an i32, and it may wrap.
  APInt bits = APInt(64, constant)
                   .trunc(type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
  Value number =
      arith::ConstantOp::create(builder, IntegerAttr::get(type, bits));
  return cast
             ? arith::AddIOp::create(
                   builder, cast, broadcastTo(builder, number, tileShape(cast)))
             : number;
}

Index indexOf(IrBuilder &b, OpFoldResult index) {
  std::optional<int64_t> constant = getConstantIntValue(index);
  return constant ? Index(*constant) : Index(b, cast<Value>(index));
}

OpFoldResult foldResultOf(IrBuilder &b, const Index &index) {
  return index.variable ? OpFoldResult(index.as(b, b.getIndexType()))
                        : b.getIndexAttr(index.constant);
}

Position indicesOf(IrBuilder &b, const FoldResults &indices) {
  Position all;
  for (OpFoldResult index : indices)
    all.push_back(indexOf(b, index));
  return all;
}

FoldResults foldResultsOf(IrBuilder &b, const Position &indices) {
  return llvm::map_to_vector(
      indices, [&](const Index &index) { return foldResultOf(b, index); });
}

Value Condition::value(IrBuilder &builder) const {
  return test ? test : arith::ConstantIntOp::create(builder, !never, 1);
}

static Index plus(Index a, int64_t constant) {
  a.constant += constant;
  return a;
}

static Index variableOf(const Index &a) { return plus(a, -a.constant); }

static int64_t upperBound(const Index &a) {
  bool isBounded = a.most < Index::kUnbounded && a.constant >= 0 &&
                   a.constant < Index::kUnbounded - a.most;
  return isBounded ? a.most + a.constant : Index::kUnbounded;
}

/// One of the two has a run-time part. `leading` comes before the operands.
template <typename Op>
static Index binary(const Index &a, const Index &b, int64_t multiple = 1,
                    int64_t most = Index::kUnbounded, auto... leading) {
  IrBuilder &builder = a.variable ? *a.b : *b.b;
  Type type = getElementTypeOrSelf(a.variable ? a.variable : b.variable);
  if (b.variable && getElementTypeOrSelf(b.variable) != type)
    type = builder.getIndexType();
  std::array operands = {a.as(builder, type), b.as(builder, type)};
  broadcastTogether(builder, operands);
  return {builder, Op::create(builder, leading..., operands[0], operands[1]),
          multiple, most};
}

Index operator+(const Index &a, const Index &b) {
  if (!a.variable || !b.variable)
    return a.variable ? plus(a, b.constant) : plus(b, a.constant);
  return plus(binary<arith::AddIOp>(variableOf(a), variableOf(b),
                                    std::gcd(a.multiple, b.multiple),
                                    a.most + b.most),
              a.constant + b.constant);
}

Index operator-(const Index &a, const Index &b) {
  int64_t constant = a.constant - b.constant;
  if (!b.variable)
    return plus(a, -b.constant);
  if (!a.variable)
    return binary<arith::SubIOp>(constant, variableOf(b),
                                 std::gcd(constant, b.multiple));
  return plus(binary<arith::SubIOp>(variableOf(a), variableOf(b),
                                    std::gcd(a.multiple, b.multiple)),
              constant);
}

Index operator*(const Index &a, const Index &b) {
  if (b.variable)
    return a.variable ? binary<arith::MulIOp>(a, b) : b * a;
  auto constant = int64_t(uint64_t(a.constant) * uint64_t(b.constant));
  if (!a.variable || b.is(0))
    return constant;
  if (b.is(1))
    return a;
  if (upperBound(b) == Index::kUnbounded || a.multiple >= Index::kUnbounded)
    return plus(binary<arith::MulIOp>(variableOf(a), b), constant);
  return plus(binary<arith::MulIOp>(variableOf(a), b, a.multiple * b.constant,
                                    a.most * b.constant),
              constant);
}

static int64_t commonUnit(const Index &a, const Index &b) {
  return std::max<int64_t>(
      std::gcd(a.multiple, std::gcd(b.multiple, b.constant)), 1);
}

Index roundedFor(Index a, const Index &b) {
  a.constant -= llvm::mod(a.constant, commonUnit(a, b));
  return a;
}

Index operator/(const Index &a, const Index &b) {
  if (!a.variable && !b.variable)
    return a.constant / b.constant;
  int64_t most = upperBound(a);
  if (!b.variable && b.constant > 0 && most < Index::kUnbounded)
    most /= b.constant;
  return b.is(1) ? a : binary<arith::DivUIOp>(roundedFor(a, b), b, 1, most);
}

Index operator%(const Index &a, const Index &b) {
  if (!a.variable && !b.variable)
    return a.constant % b.constant;
  if (b.is(1))
    return 0;
  if (!b.variable && upperBound(a) < std::min(b.constant, Index::kUnbounded))
    return a;
  Index rounded = roundedFor(a, b);
  int64_t unit = commonUnit(a, b);
  return plus(binary<arith::RemUIOp>(rounded, b, unit,
                                     b.variable || b.constant <= 0
                                         ? Index::kUnbounded
                                         : b.constant - unit),
              a.constant - rounded.constant);
}

Index minimum(const Index &a, const Index &b) {
  if (!a.variable && !b.variable)
    return int64_t(std::min<uint64_t>(a.constant, b.constant));
  return binary<arith::MinUIOp>(a, b);
}

Index excess(const Index &a, const Index &b) { return a - minimum(a, b); }

Condition operator<(const Index &a, const Index &b) {
  if (!a.variable && !b.variable)
    return {.never = uint64_t(a.constant) >= uint64_t(b.constant)};
  if (!b.variable && upperBound(a) < std::min(b.constant, Index::kUnbounded))
    return {};
  Index test = binary<arith::CmpIOp>(roundedFor(a, b), b, 1, 1,
                                     arith::CmpIPredicate::ult);
  return {.b = test.b, .test = test.variable};
}

Condition operator&(const Condition &a, const Condition &b) {
  if (!a.test || !b.test)
    return a.always() || b.never ? b : a;
  std::array tests = {a.test, b.test};
  broadcastTogether(*a.b, tests);
  return {.b = a.b, .test = arith::AndIOp::create(*a.b, tests[0], tests[1])};
}

Index zeroUnless(const Condition &condition, const Index &a) {
  if (!condition.test)
    return condition.never ? 0 : a;
  IrBuilder &b = *condition.b;
  Type type = a.variable ? getElementTypeOrSelf(a.variable) : b.getIndexType();
  std::array operands = {condition.test, a.as(b, type), Index().as(b, type)};
  broadcastTogether(b, operands);
  return {b, arith::SelectOp::create(b, operands[0], operands[1], operands[2])};
}

Position delinearize(Index number, const Position &counts) {
  Position position(counts.size());
  size_t first = 0;
  while (first < counts.size() && counts[first].is(1))
    ++first;
  for (size_t dim = counts.size(); dim-- > first;) {
    position[dim] = dim == first ? number : number % counts[dim];
    if (dim != first)
      number = number / counts[dim];
  }
  return position;
}

} // namespace xetune
