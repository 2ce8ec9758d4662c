// Evaluates the expression of an `Extent`, in terms of whatever stands for its
// sizes: numbers, a kernel's values or a host program's.
#pragma once

#include "space/Problem.h"

namespace xetune {

/// Whole numbers, names, and the operators + - * // % ceildiv min max, each
/// after its two operands. Throws `InputError` if a name is under any other.
Strings toPostfix(const std::string &expression);
bool isSizeOperator(const std::string &token);

/// `named` gives the value of a name, `constant` that of a number, and `apply`
/// that of an operator on two values.
template <typename T>
T foldExpression(const std::string &expression, const auto &named,
                 const auto &constant, const auto &apply) {
  std::vector<T> stack;
  for (const std::string &token : toPostfix(expression)) {
    if (isSizeOperator(token)) {
      T right = stack.back();
      stack.pop_back();
      stack.back() = apply(token, stack.back(), right);
    } else if (token.find_first_not_of("-0123456789") == token.npos) {
      stack.push_back(constant(int64_t(std::stoll(token))));
    } else {
      stack.push_back(named(token));
    }
  }
  return stack.back();
}

/// A user's expression of the problem's ranges. Throws `InputError`.
Extent extentOf(const std::string &expression, const Problem &problem);

} // namespace xetune
