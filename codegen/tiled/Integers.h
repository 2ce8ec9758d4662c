// Scalar arithmetic on positions. The GPU has no 64-bit adder, so it is done in
// 32 bits wherever the tensors allow.
#pragma once

#include "codegen/KernelWriter.h"

namespace xetune {

/// A value, if `name` is not empty, plus a constant. The messages of a tile
/// differ only in their constants, and so share the rest of their addresses.
struct Integer {
  Integer(int64_t constant = 0) : constant(constant) {}
  explicit Integer(std::string name, int64_t constant = 0)
      : name(std::move(name)), constant(constant) {}
  std::string name;
  int64_t constant;

  auto operator<=>(const Integer &) const = default;
};

using Position = std::vector<Integer>;

/// The name of an i1. Empty stands for true.
using Condition = std::string;

class Integers {
public:
  Integers(KernelWriter &w, bool wide) : w(w), type(wide ? "i64" : "i32") {}

  Integer fromIndex(const Index &index);
  Integer fromI32(const std::string &name);
  Index toIndex(const Integer &a);

  Integer add(const Integer &a, const Integer &b);
  Integer mul(const Integer &a, const Integer &b);
  // These take their operands to be unsigned.
  Integer div(const Integer &a, const Integer &b);
  Integer rem(const Integer &a, const Integer &b);
  Integer min(const Integer &a, const Integer &b);
  Condition less(const Integer &a, const Integer &b);

  /// The row-major coordinates of `number`, which is below the product of
  /// `counts`.
  Position delinearize(Integer number, const Position &counts);
  Integer zeroUnless(const Condition &condition, const Integer &a);

  Condition both(const Condition &a, const Condition &b);
  /// Runs `body` where the condition holds.
  void when(const Condition &condition, const std::function<void()> &body);

private:
  std::string valueOf(const Integer &a);
  Integer binary(std::string_view op, const Integer &a, const Integer &b);

  KernelWriter &w;
  std::string type;
};

} // namespace xetune
