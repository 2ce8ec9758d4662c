// Scalar arithmetic on coordinates, offsets and sizes. These are plain values
// that fold their constants; `KernelWriter` writes one where it is first used.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace xetune {

/// A node of an expression: an operation of the arith dialect, or, without
/// operands, the name of a value or the digits of a constant.
struct IndexExpr {
  using Ref = std::shared_ptr<const IndexExpr>;
  std::string text;
  std::vector<Ref> operands;
  std::string type;
};

/// An integer: an optional run-time part plus a constant. The constant stays
/// apart so that the accesses to one tile, which differ only in it, share the
/// rest of their address arithmetic.
///
/// The run-time part is an `index`, or an i32 after `narrow`. An operation on
/// one of each is done in `index`.
struct Index {
  Index(int64_t constant = 0) : constant(constant) {}
  Index(IndexExpr::Ref variable, int64_t constant)
      : variable(std::move(variable)), constant(constant) {}
  /// A value that the kernel already has, such as an argument or a result.
  static Index named(std::string name, std::string type = "index");

  bool is(int64_t value) const { return !variable && constant == value; }
  /// The sum of the two parts, as an "index" or an "i32".
  IndexExpr::Ref as(const std::string &type) const;

  IndexExpr::Ref variable;
  int64_t constant;
};

/// One index for each dimension.
using Position = std::vector<Index>;

/// An i1, or a vector of them. By default it always holds.
struct Condition {
  static Condition named(std::string name, std::string type = "i1");
  bool always() const { return !test; }
  IndexExpr::Ref test;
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

Condition operator&(const Condition &a, const Condition &b);
Condition operator|(const Condition &a, const Condition &b);
Index zeroUnless(const Condition &condition, const Index &a);

/// The row-major coordinates of `number`, which is below the product of
/// `counts`. The first count may be 0, for no limit.
Position delinearize(Index number, const Position &counts);

} // namespace xetune
