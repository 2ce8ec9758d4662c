// Arithmetic on coordinates, offsets and sizes, which folds its constants. The
// kernel writers use it on scalars and tiles, and DistributeTiles on each
// element of such a tile.
#pragma once

#include "space/Math.h"

#include "mlir/IR/Builders.h"

namespace xetune {

using IrBuilder = mlir::ImplicitLocOpBuilder;

/// Empty for a scalar.
Shape tileShape(mlir::Value value);
/// A vector, or with no shape a scalar.
mlir::Type tileType(const Shape &shape, mlir::Type element);
/// Repeats a scalar, or a tile along the dimensions in which it has no extent.
mlir::Value broadcastTo(IrBuilder &b, mlir::Value value, const Shape &shape);
/// `count` neighbours of a vector of one dimension.
mlir::Value runOf(IrBuilder &b, mlir::Value vector, int64_t first,
                  int64_t count);
/// Broadcasts the values to one shape.
void broadcastTogether(IrBuilder &b, llvm::MutableArrayRef<mlir::Value> values);

/// An integer: an optional run-time part plus a constant. The constant stays
/// apart so that the accesses to one tile, which differ only in it, share the
/// rest of their address arithmetic.
///
/// The run-time part is an `index`, or an i32 after `narrow`. An operation on
/// one of each is done in `index`. No sum or product may overflow.
struct Index {
  static constexpr int64_t kUnbounded = INT32_MAX;

  Index(int64_t constant = 0) : constant(constant) {}
  Index(IrBuilder &b, mlir::Value variable, int64_t multiple = 1,
        int64_t most = kUnbounded)
      : b(&b), variable(variable), multiple(multiple),
        most(std::min(most, kUnbounded)) {}

  bool is(int64_t value) const { return !variable && constant == value; }
  bool operator==(const Index &other) const {
    return variable == other.variable && constant == other.constant;
  }
  /// The sum of the two parts, with elements of `type`.
  mlir::Value as(IrBuilder &builder, mlir::Type type) const;

  IrBuilder *b = nullptr;
  mlir::Value variable;
  int64_t constant = 0;
  /// The run-time part is a multiple of the first. Unless the second is
  /// `kUnbounded`, it lies between 0 and that.
  int64_t multiple = 0, most = 0;
};

/// One index for each dimension.
using Position = std::vector<Index>;
using FoldResults = llvm::SmallVector<mlir::OpFoldResult>;

// From and to MLIR's own type for a constant or an `index`.
Index indexOf(IrBuilder &b, mlir::OpFoldResult index);
Position indicesOf(IrBuilder &b, const FoldResults &indices);
mlir::OpFoldResult foldResultOf(IrBuilder &b, const Index &index);
FoldResults foldResultsOf(IrBuilder &b, const Position &indices);

/// An i1, or a tile of them. By default it always holds.
struct Condition {
  bool always() const { return !test && !never; }
  mlir::Value value(IrBuilder &builder) const;

  IrBuilder *b = nullptr;
  mlir::Value test;
  bool never = false;
};

/// The GPU has no 64-bit adder, so 32 bits are faster wherever they suffice.
Index narrow(const Index &a);
Index widen(const Index &a);

Index operator+(const Index &a, const Index &b);
Index operator-(const Index &a, const Index &b);
Index operator*(const Index &a, const Index &b);

// These take their operands to be unsigned.
Index operator/(const Index &a, const Index &b);
Index operator%(const Index &a, const Index &b);
Index minimum(const Index &a, const Index &b);
/// `a - b`, or 0 if that is negative.
Index excess(const Index &a, const Index &b);
Condition operator<(const Index &a, const Index &b);
/// `a` with the least constant that leaves `a < b` and `a / b` as they are.
Index roundedFor(Index a, const Index &b);

Condition operator&(const Condition &a, const Condition &b);
Index zeroUnless(const Condition &condition, const Index &a);

/// The row-major coordinates of `number`, which is below the product of
/// `counts`. The first count may be 0, for no limit.
Position delinearize(Index number, const Position &counts);

} // namespace xetune
