#include "codegen/SizeExpression.h"

#include "codegen/custom/ExpressionParser.h"
#include "space/Error.h"
#include "space/Ranges.h"
#include "space/Text.h"

#include <cmath>

namespace xetune {

Extent extentOf(const std::string &expression, const Problem &problem) try {
  Strings names;
  Extents sizes;
  for (const auto &[name, size] : runTimeSizes(problem)) {
    names.push_back(name);
    sizes.emplace_back(size, problem.ranges.at(name).high, name);
  }
  // A step is a constant, of any number, until it depends on a range.
  std::vector<double> constants;
  std::vector<std::optional<Extent>> extents;
  auto extentAt = [&](size_t step) -> Extent {
    double value = constants[step];
    if (extents[step])
      return *extents[step];
    if (!(std::abs(value) <= 0x1p53) || value != std::floor(value))
      throw InputError("a size must be a whole number");
    return int64_t(value);
  };
  for (const ExpressionStep &step : parseExpression(expression, names)) {
    auto [a, b, c] = step.operands;
    double constant = step.constant;
    std::optional<Extent> extent;
    if (step.name >= 0)
      extent = sizes[step.name];
    else if (step.apply && !extents[a] && (b == 0 || !extents[b]) &&
             (c == 0 || !extents[c]))
      constant = step.apply(constants[a], constants[b], constants[c]);
    else if (step.apply)
      extent.emplace(Extent::parseOp(spellingOf(step)), extentAt(a),
                     extentAt(b));
    constants.push_back(constant);
    extents.push_back(std::move(extent));
  }
  Extent result = extentAt(extents.size() - 1);
  // A user's size may shrink as its range grows.
  result.most = std::max(result.most, result.value);
  return result;
} catch (const InputError &error) {
  throw InputError(cat("in '", expression.substr(0, 200), "': ", error.what()));
}

} // namespace xetune
