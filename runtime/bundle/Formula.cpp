#include "runtime/bundle/Formula.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>

namespace xetune::runtime {

Formula::Formula(std::string_view text, std::span<const std::string> names) {
  // In the order of `Op`.
  static constexpr std::array<std::string_view, Number> kOperators = {
      "+", "-", "*", "//", "%", "ceildiv", "min", "max"};
  auto isNumber = [](std::string_view token, int64_t &value) {
    auto [end, error] = std::from_chars(token.begin(), token.end(), value);
    return error == std::errc() && end == token.end();
  };
  if (isNumber(text, constant))
    return;
  size_t depth = 0;
  bool isValid = true;
  for (std::string_view rest = text; !rest.empty() && isValid;) {
    std::string_view token = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(token.size() + 1, rest.size()));
    Step &step = steps.emplace_back();
    step.op = Op(std::ranges::find(kOperators, token) - kOperators.begin());
    if (step.op != Number) {
      isValid = depth-- >= 2;
      continue;
    }
    if (!isNumber(token, step.value))
      step = {.op = Size,
              .value = std::ranges::find(names, token) - names.begin()};
    isValid = ++depth <= kMaxDepth &&
              (step.op == Number || step.value < std::ssize(names));
  }
  if (!isValid || depth != 1)
    throw std::invalid_argument("'" + std::string(text) + "' is no formula");
}

/// As in a custom kernel's expressions. Dividing by 0 gives 0, which no launch
/// accepts.
int64_t Formula::apply(Op op, int64_t a, int64_t b) {
  switch (op) {
  case Add:
    return int64_t(uint64_t(a) + uint64_t(b));
  case Subtract:
    return int64_t(uint64_t(a) - uint64_t(b));
  case Multiply:
    return int64_t(uint64_t(a) * uint64_t(b));
  case Min:
    return std::min(a, b);
  case Max:
    return std::max(a, b);
  default:
    break;
  }
  if (b == 0 || a == INT64_MIN)
    return 0;
  int64_t rest = a % b;
  if (op == Remainder)
    return rest;
  bool isNegative = (a < 0) != (b < 0);
  return a / b + (rest == 0 ? 0 : int(op == CeilDiv) - int(isNegative));
}

int64_t Formula::operator()(const int64_t *sizes) const {
  if (steps.empty())
    return constant;
  std::array<int64_t, kMaxDepth> stack;
  size_t depth = 0;
  for (const auto &[op, value] : steps) {
    if (op >= Number) {
      stack[depth++] = op == Size ? sizes[value] : value;
    } else {
      --depth;
      stack[depth - 1] = apply(op, stack[depth - 1], stack[depth]);
    }
  }
  return stack[0];
}

} // namespace xetune::runtime
