#include "codegen/SizeExpression.h"

#include "codegen/custom/Expression.h"
#include "space/Error.h"
#include "space/Ranges.h"
#include "space/Text.h"

#include <cmath>
#include <regex>

namespace xetune {

bool isSizeOperator(const std::string &token) {
  static const Strings all = {"+", "-",       "*",   "//",
                              "%", "ceildiv", "min", "max"};
  return std::ranges::count(all, token) != 0;
}

Strings toPostfix(const std::string &expression) {
  static const std::regex word(R"(\b[A-Za-z_]\w*\b(?!\s*\())");
  Strings names(
      std::sregex_token_iterator(expression.begin(), expression.end(), word),
      std::sregex_token_iterator());
  auto refusal = [&] {
    return InputError(cat("'", expression,
                          "' is evaluated at run time, where "
                          "only whole numbers, + - * // %, ceildiv, min and "
                          "max may be used"));
  };
  // A step is a constant as long as it has no tokens.
  std::vector<double> constants;
  std::vector<Strings> tokens;
  auto tokensOf = [&](size_t step) {
    double value = constants[step];
    if (!tokens[step].empty())
      return tokens[step];
    if (!(std::abs(value) <= 0x1p53) || value != std::floor(value))
      throw refusal();
    return Strings{cat(int64_t(value))};
  };
  for (const ExpressionStep &step : parseExpression(expression, names)) {
    auto [a, b, c] = step.operands;
    double constant = step.constant;
    Strings own;
    if (step.name >= 0) {
      own = {names[step.name]};
    } else if (step.apply && tokens[a].empty() &&
               (b == 0 || tokens[b].empty()) && (c == 0 || tokens[c].empty())) {
      constant = step.apply(constants[a], constants[b], constants[c]);
    } else if (step.apply) {
      if (!isSizeOperator(spellingOf(step)))
        throw refusal();
      own = tokensOf(a);
      std::ranges::copy(tokensOf(b), std::back_inserter(own));
      own.push_back(spellingOf(step));
    }
    constants.push_back(constant);
    tokens.push_back(std::move(own));
  }
  return tokensOf(tokens.size() - 1);
}

Extent extentOf(const std::string &expression, const Problem &problem) {
  auto at = [&](const Problem &sized) {
    return Expression(expression, {.sizes = runTimeSizes(sized)})
        .wholeValue({});
  };
  int64_t value = at(problem);
  if (toPostfix(expression) == Strings{cat(value)})
    return value;
  bool isName = problem.ranges.contains(expression);
  return {value, std::max(value, at(unpinned(problem))),
          isName ? expression : cat("(", expression, ")")};
}

} // namespace xetune
