// The syntax of a custom kernel's expressions: Python's, since Kernel Tuner's
// and Triton's users write that, with C's operators beside it. No expression
// library has Python's chained comparisons.
#pragma once

#include "space/Problem.h"

#include <array>

namespace xetune {

/// One operation of an expression. Its operands are earlier steps, and the last
/// step is the result.
struct ExpressionStep {
  /// Null for a constant or a name.
  double (*apply)(double, double, double) = nullptr;
  std::array<size_t, 3> operands{};
  double constant = 0;
  /// An index into the names that the parser was given, or -1.
  int name = -1;
};

/// The sum, product or function of two numbers that a step is, as it is
/// written. Empty for any other step.
std::string spellingOf(const ExpressionStep &step);

/// Throws `InputError`.
std::vector<ExpressionStep> parseExpression(std::string_view text,
                                            const Strings &names);

} // namespace xetune
