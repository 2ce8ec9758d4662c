// Reads x * rsqrt(mean(x^2) + epsilon) * gamma, with its factors in any order.
#include "tuner/linalg/Contraction.h"
#include "tuner/linalg/Sizes.h"
#include "tuner/linalg/Trace.h"

#include <charconv>

using namespace mlir;

namespace xetune {

using namespace trace;

/// The shortest decimal that is this f32, as the model's author wrote it.
static std::string shortest(float value) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

static bool isSquareOf(const Element &term, mlir::Value x, const Axes &axes) {
  auto isX = [&](unsigned index) {
    return term.operand(index).tensorWith(axes) == x;
  };
  if (term.is<math::FPowIOp, math::PowFOp>())
    return isX(0) && term.operand(1).number == 2;
  return term.is<arith::MulFOp>() && isX(0) && isX(1);
}

/// The epsilon, if `inverse` is what a norm multiplies the rows of `x` by.
static std::optional<double> epsilonOf(const Element &inverse, mlir::Value x,
                                       const Axes &whole, int64_t length) {
  if (!inverse.is<math::RsqrtOp>())
    return std::nullopt;
  for (const auto &[mean, epsilon] :
       inverse.operand(0).commuted<arith::AddFOp>()) {
    double factor = 1;
    std::optional<Element> term = mean.unscaled(factor).summand();
    if (epsilon.number && term &&
        std::abs(factor * double(length) - 1) < 1e-6 &&
        isSquareOf(*term, x,
                   {whole[0], {{.extent = length, .stride = 0}}, whole[1]}))
      return epsilon.number;
  }
  return std::nullopt;
}

std::optional<Match> matchRmsnorm(Operation *op, const Claimed &claimed) {
  std::optional<Reading> y =
      isa<linalg::LinalgOp>(op) && op->getNumResults() == 1
          ? wholeOf(op->getResult(0), 1)
          : std::nullopt;
  if (!y)
    return std::nullopt;
  Type type = getElementTypeOrSelf(y->tensor);
  Shape shape = dimsOf(y->tensor);
  Axes ofGamma = {
      {{.extent = product(shape) / std::max<int64_t>(shape.back(), 1),
        .stride = 0}},
      y->axes[1]};
  auto read = [&](const Element &x, const Element &inverse,
                  const Element &gamma) -> std::optional<Match> {
    Match match{.anchor = op,
                .problem = {"rmsnorm"},
                .tensors = {{"X", x.tensorWith(y->axes)},
                            {"gamma", gamma.tensorWith(ofGamma)},
                            {"Y", y->tensor}}};
    if (!match.tensors["X"] || !match.tensors["gamma"])
      return std::nullopt;
    std::optional<double> epsilon =
        epsilonOf(inverse, match.tensors["X"], y->axes, shape.back());
    if (!epsilon)
      return std::nullopt;
    match.problem.keys = {{"shape", shape},
                          {"dtype", typeName(type)},
                          {"epsilon", shortest(float(*epsilon))}};
    return completed(match, claimed);
  };
  for (const auto &[pair, third] : Element(*y, type).commuted<arith::MulFOp>())
    for (const auto &[first, second] : pair.commuted<arith::MulFOp>())
      for (const std::optional<Match> &match :
           {read(first, second, third), read(first, third, second),
            read(third, first, second)})
        if (match)
          return match;
  return std::nullopt;
}

} // namespace xetune
