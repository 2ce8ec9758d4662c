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
    throw std::invalid_argument("'" + std::string(text.substr(0, 80)) +
                                "' is no formula");
}

/// As in a custom kernel's expressions.
int64_t Formula::apply(Op op, int64_t a, int64_t b) {
  int64_t result = 0;
  bool fails = false;
  switch (op) {
  case Add:
    fails = __builtin_add_overflow(a, b, &result);
    break;
  case Subtract:
    fails = __builtin_sub_overflow(a, b, &result);
    break;
  case Multiply:
    fails = __builtin_mul_overflow(a, b, &result);
    break;
  case Min:
    return std::min(a, b);
  case Max:
    return std::max(a, b);
  default:
    fails = b == 0 || a == INT64_MIN;
    if (fails)
      break;
    if (op == Remainder)
      return a % b;
    bool isNegative = (a < 0) != (b < 0);
    return a / b + (a % b == 0 ? 0 : int(op == CeilDiv) - int(isNegative));
  }
  if (fails)
    throw std::range_error("a formula overflows or divides by zero");
  return result;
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
