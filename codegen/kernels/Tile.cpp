#include "codegen/kernels/Tile.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace xetune {

Type typeOf(Builder &b, ElementType type) {
  return parseType(toString(type), b.getContext());
}

static Type elementOf(const Tile &tile) {
  return getElementTypeOrSelf(tile.value);
}

static void name(Value value, std::string_view text) {
  if (value && !isa<NameLoc>(value.getLoc()))
    value.setLoc(NameLoc::get(StringAttr::get(value.getContext(), text)));
}

Tile let(std::string_view text, const Tile &tile) {
  name(tile.value, text);
  return tile;
}

Condition let(std::string_view text, const Condition &condition) {
  name(condition.test, text);
  return condition;
}

Index let(std::string_view text, const Index &index) {
  if (!index.variable)
    return index;
  Value sum = index.as(*index.b, getElementTypeOrSelf(index.variable));
  name(sum, text);
  return {*index.b, sum};
}

static Tile constant(IrBuilder &b, ArrayRef<double> numbers, Type type,
                     const Shape &shape) {
  SmallVector<Attribute> elements;
  for (double number : numbers)
    if (type.isInteger())
      elements.push_back(IntegerAttr::get(
          type,
          APInt(64, int64_t(number)).trunc(type.getIntOrFloatBitWidth())));
    else
      elements.push_back(FloatAttr::get(type, number));
  Attribute value =
      shape.empty()
          ? elements.front()
          : DenseElementsAttr::get(VectorType::get(shape, type), elements);
  return {b, arith::ConstantOp::create(b, cast<TypedAttr>(value))};
}

Tile splat(IrBuilder &b, double number, ElementType type, const Shape &shape) {
  return constant(b, number, typeOf(b, type), shape);
}

Tile splatLike(double number, const Tile &like) {
  return constant(*like.b, number, elementOf(like), like.shape());
}

Tile repeating(IrBuilder &b, const std::vector<double> &pattern,
               ElementType type, int64_t length) {
  std::vector<double> all;
  for (int64_t i = 0; i < length; ++i)
    all.push_back(pattern[i % pattern.size()]);
  return constant(b, all, typeOf(b, type), {length});
}

Tile toI32(IrBuilder &b, const Index &index) {
  return {b, index.as(b, b.getI32Type())};
}

Index toIndex(const Tile &i32) { return widen(Index(*i32.b, i32.value)); }

static const Tile &firstValue(const Tiles &operands) {
  return *llvm::find_if(operands, [](const Tile &each) { return each.value; });
}

static SmallVector<Value> valuesOf(const Tiles &operands,
                                   Value condition = {}) {
  SmallVector<Value> values;
  if (condition)
    values.push_back(condition);
  const Tile &like = firstValue(operands);
  for (const Tile &each : operands)
    values.push_back(
        each.value ? each.value
                   : constant(*like.b, each.number, elementOf(like), {}).value);
  broadcastTogether(*like.b, values);
  return values;
}

template <typename OfFloats, typename OfIntegers = OfFloats>
static Tile apply(const Tiles &operands) {
  const Tile &like = firstValue(operands);
  SmallVector<Value> values = valuesOf(operands);
  OperationState state(like.b->getLoc(), elementOf(like).isInteger()
                                             ? OfIntegers::getOperationName()
                                             : OfFloats::getOperationName());
  state.addOperands(values);
  state.addTypes(values.front().getType());
  return {*like.b, like.b->OpBuilder::create(state)->getResult(0)};
}

Tile operator+(const Tile &x, const Tile &y) {
  return apply<arith::AddFOp, arith::AddIOp>({x, y});
}
Tile operator-(const Tile &x, const Tile &y) {
  return apply<arith::SubFOp, arith::SubIOp>({x, y});
}
Tile operator-(const Tile &x) { return apply<arith::NegFOp>({x}); }
Tile operator*(const Tile &x, const Tile &y) {
  return apply<arith::MulFOp>({x, y});
}
Tile operator/(const Tile &x, const Tile &y) {
  return apply<arith::DivFOp>({x, y});
}
Tile operator&(const Tile &x, const Tile &y) {
  return apply<arith::AndIOp>({x, y});
}
Tile operator|(const Tile &x, const Tile &y) {
  return apply<arith::OrIOp>({x, y});
}
Tile operator^(const Tile &x, const Tile &y) {
  return apply<arith::XOrIOp>({x, y});
}
Tile operator<<(const Tile &x, const Tile &places) {
  return apply<arith::ShLIOp>({x, places});
}
Tile operator>>(const Tile &x, const Tile &places) {
  return apply<arith::ShRUIOp>({x, places});
}
Tile fma(const Tile &x, const Tile &y, const Tile &addend) {
  return apply<math::FmaOp>({x, y, addend});
}
Tile exp2(const Tile &x) { return apply<math::Exp2Op>({x}); }
Tile rsqrt(const Tile &x) { return apply<math::RsqrtOp>({x}); }
Tile abs(const Tile &x) { return apply<math::AbsFOp>({x}); }
Tile copysign(const Tile &size, const Tile &sign) {
  return apply<math::CopySignOp>({size, sign});
}
Tile larger(const Tile &x, const Tile &y) {
  return apply<arith::MaxNumFOp, arith::MaxSIOp>({x, y});
}

Condition compare(FloatTest test, const Tile &x, const Tile &y) {
  SmallVector<Value> values = valuesOf({x, y});
  return {.b = x.b,
          .test = arith::CmpFOp::create(*x.b, test, values[0], values[1])};
}

Condition compare(IntegerTest test, const Tile &x, const Tile &y) {
  SmallVector<Value> values = valuesOf({x, y});
  return {.b = x.b,
          .test = arith::CmpIOp::create(*x.b, test, values[0], values[1])};
}

Tile select(const Condition &condition, const Tile &x, const Tile &y) {
  IrBuilder &b = *(x.b ? x.b : y.b);
  SmallVector<Value> values = valuesOf({x, y}, condition.test);
  if (!condition.test)
    return {b, values[condition.never ? 1 : 0]};
  return {b, arith::SelectOp::create(b, values[0], values[1], values[2])};
}

template <typename Op>
static Tile castTo(Type element, const Shape &shape, const Tile &tile) {
  Type type = tileType(shape, element);
  if (type == tile.value.getType())
    return tile;
  return {*tile.b, Op::create(*tile.b, type, tile.value)};
}

static int64_t bitsOf(const Tile &tile) {
  return elementOf(tile).getIntOrFloatBitWidth();
}

Tile convert(const Tile &tile, ElementType type) {
  auto cast = elementOf(tile).isInteger()     ? castTo<arith::SIToFPOp>
              : bitWidth(type) > bitsOf(tile) ? castTo<arith::ExtFOp>
                                              : castTo<arith::TruncFOp>;
  return cast(typeOf(*tile.b, type), tile.shape(), tile);
}

Tile resize(const Tile &tile, ElementType type) {
  auto cast = bitWidth(type) > bitsOf(tile) ? castTo<arith::ExtUIOp>
                                            : castTo<arith::TruncIOp>;
  return cast(typeOf(*tile.b, type), tile.shape(), tile);
}

Tile bitcast(const Tile &tile, ElementType type) {
  Shape shape = tile.shape();
  if (bitWidth(type) == bitsOf(tile))
    return castTo<arith::BitcastOp>(typeOf(*tile.b, type), shape, tile);
  shape.back() = shape.back() * bitsOf(tile) / bitWidth(type);
  return castTo<vector::BitCastOp>(typeOf(*tile.b, type), shape, tile);
}

Tile reshape(const Tile &tile, const Shape &shape) {
  return castTo<vector::ShapeCastOp>(elementOf(tile), shape, tile);
}

Tile broadcast(const Tile &tile, const Shape &shape) {
  return {*tile.b, broadcastTo(*tile.b, tile.value, shape)};
}

Tile transpose(const Tile &tile) {
  return {*tile.b, vector::TransposeOp::create(*tile.b, tile.value,
                                               ArrayRef<int64_t>{1, 0})};
}

Tile sliceOf(const Tile &tile, size_t dim, int64_t first, int64_t size) {
  Shape sizes = tile.shape();
  if (sizes[dim] == size)
    return tile;
  Shape offsets(sizes.size());
  offsets[dim] = first;
  sizes[dim] = size;
  return {*tile.b,
          vector::ExtractStridedSliceOp::create(*tile.b, tile.value, offsets,
                                                sizes, Shape(sizes.size(), 1))};
}

Tile repeatColumns(const Tile &tile, int64_t times) {
  Shape shape = tile.shape();
  if (shape[1] == 1 || times == 1)
    return broadcast(tile, {shape[0], shape[1] * times});
  return reshape(broadcast(reshape(tile, {shape[0], shape[1], 1}),
                           {shape[0], shape[1], times}),
                 {shape[0], shape[1] * times});
}

Tile reduce(const Reduction &how, const Tile &tile, const Shape &dims,
            const std::optional<Tile> &start) {
  using enum vector::CombiningKind;
  Shape shape = tile.shape();
  for (int64_t dim : llvm::reverse(dims))
    shape.erase(shape.begin() + dim);
  Tile first =
      start ? *start : constant(*tile.b, how.neutral, elementOf(tile), shape);
  return let(how.name, Tile(*tile.b, vector::MultiDimReductionOp::create(
                                         *tile.b,
                                         std::array{ADD, MAXNUMF, MAXUI, MINSI,
                                                    OR}[how.kind],
                                         tile.value, first.value, dims)));
}

Tile reduceRows(const Reduction &how, const Tile &tile,
                const std::optional<Tile> &start) {
  Shape shape = tile.shape();
  Shape dims(shape.size() - 1);
  std::iota(dims.begin(), dims.end(), 1);
  return reduce(how, tile, dims, start);
}

Tile perRow(const Tile &values) {
  return reshape(values, {values.shape()[0], 1});
}

} // namespace xetune
