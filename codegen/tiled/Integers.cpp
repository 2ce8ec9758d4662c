#include "codegen/tiled/Integers.h"

namespace xetune {

std::string Integers::valueOf(const Integer &a) {
  if (!a.name.empty())
    return a.constant == 0 ? a.name
                           : binary("addi", Integer(a.name), a.constant).name;
  // Only a position that is masked off can be too large, and it may wrap.
  int64_t constant = type == "i32" ? int32_t(a.constant) : a.constant;
  return w.define(cat("arith.constant ", constant, " : ", type));
}

Integer Integers::binary(std::string_view op, const Integer &a,
                         const Integer &b) {
  std::string left = valueOf(a);
  return Integer(
      w.define(cat("arith.", op, " ", left, ", ", valueOf(b), " : ", type)));
}

Integer Integers::fromIndex(const Index &index) {
  if (index.name.empty())
    return index.constant;
  return Integer(
      w.define(cat("arith.index_cast ", index.name, " : index to ", type)));
}

Integer Integers::fromI32(const std::string &name) {
  if (type == "i32")
    return Integer(name);
  return Integer(w.define(cat("arith.extsi ", name, " : i32 to ", type)));
}

Index Integers::toIndex(const Integer &a) {
  if (a.name.empty())
    return a.constant;
  return w.add(Index(w.define(
                   cat("arith.index_cast ", a.name, " : ", type, " to index"))),
               a.constant);
}

Integer Integers::add(const Integer &a, const Integer &b) {
  std::string name = a.name + b.name;
  if (!a.name.empty() && !b.name.empty())
    name = binary("addi", Integer(a.name), Integer(b.name)).name;
  return Integer(name, a.constant + b.constant);
}

Integer Integers::mul(const Integer &a, const Integer &b) {
  if (!b.name.empty())
    return a.name.empty() ? mul(b, a) : binary("muli", a, b);
  if (a.name.empty() || b.constant == 1)
    return Integer(a.name, a.constant * b.constant);
  return Integer(binary("muli", Integer(a.name), b).name,
                 a.constant * b.constant);
}

Integer Integers::div(const Integer &a, const Integer &b) {
  if (b == 1)
    return a;
  if (a.name.empty() && b.name.empty())
    return a.constant / b.constant;
  return binary("divui", a, b);
}

Integer Integers::rem(const Integer &a, const Integer &b) {
  if (b == 1)
    return 0;
  if (a.name.empty() && b.name.empty())
    return a.constant % b.constant;
  return binary("remui", a, b);
}

Integer Integers::min(const Integer &a, const Integer &b) {
  return binary("minui", a, b);
}

Condition Integers::less(const Integer &a, const Integer &b) {
  return binary("cmpi ult,", a, b).name;
}

Position Integers::delinearize(Integer number, const Position &counts) {
  Position position(counts.size());
  size_t first = 0;
  while (first < counts.size() && counts[first] == 1)
    ++first;
  for (size_t dim = counts.size(); dim-- > first;) {
    if (dim == first) {
      position[dim] = number;
      break;
    }
    position[dim] = rem(number, counts[dim]);
    number = div(number, counts[dim]);
  }
  return position;
}

Integer Integers::zeroUnless(const Condition &condition, const Integer &a) {
  return condition.empty() ? a : binary(cat("select ", condition, ","), a, 0);
}

Condition Integers::both(const Condition &a, const Condition &b) {
  if (a.empty() || b.empty())
    return a + b;
  return w.define(cat("arith.andi ", a, ", ", b, " : i1"));
}

void Integers::when(const Condition &condition,
                    const std::function<void()> &body) {
  if (condition.empty())
    body();
  else
    w.when(condition, body);
}

} // namespace xetune
