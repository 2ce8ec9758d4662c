#include "codegen/kernels/Index.h"

#include <algorithm>

namespace xetune {

static IndexExpr::Ref
node(std::string text, std::vector<IndexExpr::Ref> operands, std::string type) {
  return std::make_shared<IndexExpr>(IndexExpr{.text = std::move(text),
                                               .operands = std::move(operands),
                                               .type = std::move(type)});
}

Index Index::named(std::string name, std::string type) {
  return {node(std::move(name), {}, std::move(type)), 0};
}

Condition Condition::named(std::string name, std::string type) {
  return {node(std::move(name), {}, std::move(type))};
}

static Index castTo(const std::string &type, const Index &a) {
  if (!a.variable || a.variable->type == type)
    return a;
  return {node("index_cast", {a.variable}, type), a.constant};
}

Index narrow(const Index &a) { return castTo("i32", a); }
Index widen(const Index &a) { return castTo("index", a); }

IndexExpr::Ref Index::as(const std::string &type) const {
  // Only a position that is masked off can exceed an i32, and it may wrap.
  IndexExpr::Ref digits = node(
      std::to_string(type == "i32" ? int32_t(constant) : constant), {}, type);
  if (!variable)
    return digits;
  IndexExpr::Ref cast = castTo(type, *this).variable;
  return constant == 0 ? cast : node("addi", {cast, digits}, type);
}

static std::string commonType(const Index &a, const Index &b) {
  if (a.variable && b.variable && a.variable->type != b.variable->type)
    return "index";
  const IndexExpr::Ref &either = a.variable ? a.variable : b.variable;
  return either ? either->type : "index";
}

static Index binary(std::string op, const Index &a, const Index &b,
                    int64_t constant = 0) {
  std::string type = commonType(a, b);
  return {node(std::move(op), {a.as(type), b.as(type)}, type), constant};
}

Index operator+(const Index &a, const Index &b) {
  int64_t constant = a.constant + b.constant;
  if (!a.variable || !b.variable)
    return {a.variable ? a.variable : b.variable, constant};
  return binary("addi", {a.variable, 0}, {b.variable, 0}, constant);
}

Index operator-(const Index &a, const Index &b) {
  int64_t constant = a.constant - b.constant;
  if (!b.variable)
    return {a.variable, constant};
  if (!a.variable)
    return binary("subi", constant, {b.variable, 0});
  return binary("subi", {a.variable, 0}, {b.variable, 0}, constant);
}

Index operator*(const Index &a, const Index &b) {
  if (b.variable)
    return a.variable ? binary("muli", a, b) : b * a;
  int64_t constant = a.constant * b.constant;
  if (!a.variable || b.is(0))
    return constant;
  return b.is(1) ? a : binary("muli", {a.variable, 0}, b, constant);
}

Index operator/(const Index &a, const Index &b) {
  if (!a.variable && !b.variable)
    return a.constant / b.constant;
  return b.is(1) ? a : binary("divui", a, b);
}

Index operator%(const Index &a, const Index &b) {
  if (!a.variable && !b.variable)
    return a.constant % b.constant;
  return b.is(1) ? 0 : binary("remui", a, b);
}

Index minimum(const Index &a, const Index &b) {
  if (!a.variable && !b.variable)
    return int64_t(std::min<uint64_t>(a.constant, b.constant));
  return binary("minui", a, b);
}

Index excess(const Index &a, const Index &b) { return a - minimum(a, b); }

Condition operator<(const Index &a, const Index &b) {
  std::string type = commonType(a, b);
  return {node("cmpi ult,", {a.as(type), b.as(type)}, "i1")};
}

Condition operator&(const Condition &a, const Condition &b) {
  if (a.always() || b.always())
    return a.always() ? b : a;
  return {node("andi", {a.test, b.test}, a.test->type)};
}

Condition operator|(const Condition &a, const Condition &b) {
  if (a.always() || b.always())
    return {};
  return {node("ori", {a.test, b.test}, a.test->type)};
}

Index zeroUnless(const Condition &condition, const Index &a) {
  if (condition.always())
    return a;
  std::string type = commonType(a, 0);
  return {node("select", {condition.test, a.as(type), Index().as(type)}, type),
          0};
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
