// Arithmetic on tiles. The operands of an operation are broadcast to one shape,
// as in NumPy, and a plain number takes the type of the others.
#pragma once

#include "codegen/kernels/Index.h"
#include "space/ElementType.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace xetune {

/// A vector, or a scalar.
struct Tile {
  Tile(double number = 0) : number(number) {}
  Tile(IrBuilder &b, mlir::Value value) : b(&b), value(value) {}

  Shape shape() const { return tileShape(value); }

  IrBuilder *b = nullptr;
  mlir::Value value;
  double number = 0;
};

using Tiles = std::vector<Tile>;

mlir::Type typeOf(mlir::Builder &b, ElementType type);

/// These name a value for the kernel's reader, unless it has a name.
Tile let(std::string_view name, const Tile &tile);
Condition let(std::string_view name, const Condition &condition);
/// It also adds the two parts of an index, so that later constants stay apart
/// from that sum.
Index let(std::string_view name, const Index &index);

Tile splat(IrBuilder &b, double number, ElementType type,
           const Shape &shape = {});
Tile splatLike(double number, const Tile &like);
/// A row of `length` numbers, in which `pattern` repeats.
Tile repeating(IrBuilder &b, const std::vector<double> &pattern,
               ElementType type, int64_t length);

Tile toI32(IrBuilder &b, const Index &index);
Index toIndex(const Tile &i32);

Tile operator+(const Tile &x, const Tile &y);
Tile operator-(const Tile &x, const Tile &y);
Tile operator-(const Tile &x);
Tile operator*(const Tile &x, const Tile &y);
Tile operator/(const Tile &x, const Tile &y);
Tile operator&(const Tile &x, const Tile &y);
Tile operator|(const Tile &x, const Tile &y);
Tile operator^(const Tile &x, const Tile &y);
Tile operator<<(const Tile &x, const Tile &places);
/// Fills with zeros.
Tile operator>>(const Tile &x, const Tile &places);
Tile fma(const Tile &x, const Tile &y, const Tile &addend);
Tile exp2(const Tile &x);
Tile rsqrt(const Tile &x);
Tile abs(const Tile &x);
Tile copysign(const Tile &size, const Tile &sign);
/// Of floats it skips NaN, and it takes integers to be signed.
Tile larger(const Tile &x, const Tile &y);

using FloatTest = mlir::arith::CmpFPredicate;
using IntegerTest = mlir::arith::CmpIPredicate;
Condition compare(FloatTest test, const Tile &x, const Tile &y);
Condition compare(IntegerTest test, const Tile &x, const Tile &y);
Tile select(const Condition &condition, const Tile &x, const Tile &y);

/// To another float type, or from a signed integer to a float.
Tile convert(const Tile &tile, ElementType type);
/// Drops an integer's upper bits, or fills them with zeros.
Tile resize(const Tile &tile, ElementType type);
/// The last dimension grows or shrinks if the types differ in width.
Tile bitcast(const Tile &tile, ElementType type);

Tile reshape(const Tile &tile, const Shape &shape);
Tile broadcast(const Tile &tile, const Shape &shape);
Tile transpose(const Tile &tile);
/// The part from `first` on, of `size` along `dim`.
Tile sliceOf(const Tile &tile, size_t dim, int64_t first, int64_t size);
/// Repeats each column of a matrix `times` times.
Tile repeatColumns(const Tile &tile, int64_t times);

/// A way to combine values, with our name for its result.
struct Reduction {
  enum Kind { Sum, Max, UnsignedMax, SignedMin, Or } kind;
  const char *name;
  double neutral;
};
constexpr Reduction kSum = {
    .kind = Reduction::Sum, .name = "sum", .neutral = -0.0};
/// It skips NaN, and is never below the least finite value. So `x - max` is NaN
/// only where x is NaN or plus infinity.
constexpr Reduction kMax = {
    .kind = Reduction::Max, .name = "max", .neutral = -0x1.fffffep127};

/// Combines a tile along `dims`, which the result lacks, and with `start`.
Tile reduce(const Reduction &how, const Tile &tile, const Shape &dims,
            const std::optional<Tile> &start = {});
/// The same along all but the first dimension.
Tile reduceRows(const Reduction &how, const Tile &tile,
                const std::optional<Tile> &start = {});
/// Stands a value for each row upright, so that it is broadcast along the rows.
Tile perRow(const Tile &values);

} // namespace xetune
