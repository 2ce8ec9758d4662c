// A size that a kernel may learn only when it runs: a small expression tree
// over the sizes that a launch is given.
#pragma once

#include "space/Math.h"

#include <algorithm>
#include <memory>
#include <span>
#include <string>

namespace xetune {

/// The sizes that a launch is given.
struct GivenSizes {
  std::span<const std::string> names;
  const int64_t *values = nullptr;
};

/// Arithmetic that overflows or divides by zero throws `InputError`.
class Extent {
public:
  /// As in a custom kernel's expressions: `Divide` rounds down, and `Remainder`
  /// has the sign of the dividend.
  enum Op { Add, Subtract, Multiply, Divide, Remainder, CeilDiv, Min, Max };
  /// Takes + - * // % ceildiv min max. Throws `InputError` for anything else.
  static Op parseOp(std::string_view spelling);

  Extent(int64_t constant = 1) : value(constant), most(constant) {}
  /// The size of this name.
  Extent(int64_t value, int64_t most, std::string name);
  /// Folds only two constants. The operators below simplify further.
  Extent(Op op, const Extent &left, const Extent &right);
  /// Reads what `postfix` writes, in which `names` may occur. Throws
  /// `InputError`.
  static Extent fromPostfix(std::string_view text,
                            std::span<const Extent> names);

  /// In the problem at hand, and at the top of its ranges.
  int64_t value, most;

  bool isFixed() const { return !node; }
  bool is(int64_t constant) const { return isFixed() && value == constant; }
  /// Empty unless it is just a name.
  const std::string &name() const;
  /// The size at which to check a rule about alignment or a limit. It is odd,
  /// above 1 and about the largest, so the rule then holds at every size.
  int64_t worstCase() const {
    return isFixed() ? value : std::max<int64_t>(3, (most - 1) | 1);
  }

  /// A name that is not among `sizes` keeps its `value`.
  int64_t at(const GivenSizes &sizes) const;
  /// Evaluates it over other things than numbers, such as a kernel's values.
  /// `leaf` is given each constant and name, and `apply` an `Op` and two
  /// results.
  template <typename Leaf, typename Apply>
  auto fold(const Leaf &leaf, const Apply &apply) const
      -> decltype(leaf(*this));

  /// As users write it: "ceildiv(m, 256) * 16".
  std::string text() const;
  /// As a bundle has it: "m 256 ceildiv 16 *".
  std::string postfix() const;

  friend Extent operator*(const Extent &a, const Extent &b);

private:
  struct Node;
  std::shared_ptr<const Node> node;
};
using Extents = std::vector<Extent>;

struct Extent::Node {
  /// Empty for an operation.
  std::string name;
  Op op = Add;
  Extent left, right;
};

template <typename Leaf, typename Apply>
auto Extent::fold(const Leaf &leaf, const Apply &apply) const
    -> decltype(leaf(*this)) {
  if (!node || !node->name.empty())
    return leaf(*this);
  auto left = node->left.fold(leaf, apply);
  return apply(node->op, left, node->right.fold(leaf, apply));
}

Extent operator+(const Extent &a, const Extent &b);
Extent operator*(const Extent &a, const Extent &b);
Extent ceilDiv(const Extent &a, int64_t b);
Extent productOf(const Extents &extents);

} // namespace xetune
