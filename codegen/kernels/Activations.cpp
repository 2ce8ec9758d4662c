#include "codegen/kernels/Activations.h"

#include "codegen/kernels/Erf.h"

#include <numbers>

namespace xetune {

// Upstream's pipeline lowers arith.maximumf so that it drops NaN, and does not
// lower math.erf, so both are spelt out.

Tile relu(KernelWriter &w, const Tile &x) {
  Tile zero = w.splatLike(0, x);
  if (isInteger(x.type))
    return w.let("relu", w.apply("arith.maxsi", {x, zero}));
  return w.let("relu", w.select(w.compare("arith.cmpf ugt", x, zero), x, zero));
}

static Tile erf(KernelWriter &w, const Tile &x) {
  auto times = [&](const Tile &a, const Tile &b) {
    return w.apply("arith.mulf", {a, b});
  };
  auto fma = [&](const Tile &a, const Tile &b, float c) {
    return w.apply("math.fma", {a, b, w.splatLike(c, x)});
  };
  Tile one = w.splatLike(1, x);
  Tile t = w.apply("arith.divf", {one, fma(w.apply("math.absf", {x}),
                                           w.splatLike(kErfScale, x), 1)});
  Tile polynomial = w.splatLike(kErfPolynomial[0], x);
  for (size_t i = 1; i < kErfPolynomial.size(); ++i)
    polynomial = fma(polynomial, t, kErfPolynomial[i]);
  Tile square = times(x, x);
  Tile gaussian = w.apply(
      "math.exp2", {times(square, w.splatLike(-std::numbers::log2e, x))});
  Tile size =
      w.apply("arith.subf", {one, times(times(polynomial, t), gaussian)});
  return w.let("erf", w.apply("math.copysign", {size, x}));
}

Tile gelu(KernelWriter &w, const Tile &x) {
  Tile scaled =
      w.apply("arith.mulf", {x, w.splatLike(1 / std::numbers::sqrt2, x)});
  Tile curve = erf(w, scaled);
  Tile half = w.apply("arith.mulf", {x, w.splatLike(0.5, x)});
  return w.let("gelu",
               w.apply("arith.mulf", {half, w.sum(curve, w.splatLike(1, x))}));
}

Tile silu(KernelWriter &w, const Tile &x) {
  // The hardware's exponential has base 2.
  Tile exp = w.apply(
      "math.exp2",
      {w.apply("arith.mulf", {x, w.splatLike(-std::numbers::log2e, x)})});
  return w.let("silu",
               w.apply("arith.divf", {x, w.sum(exp, w.splatLike(1, x))}));
}

Tile logistic(KernelWriter &w, const Tile &x, double factor) {
  Tile exp =
      w.apply("math.exp2",
              {w.apply("arith.mulf",
                       {x, w.splatLike(-factor * std::numbers::log2e, x)})});
  return w.apply("arith.divf",
                 {w.splatLike(1, x), w.sum(exp, w.splatLike(1, x))});
}

/// (1 + tanh(u)) / 2 is the logistic function of 2u.
Tile geluTanh(KernelWriter &w, const Tile &x) {
  Tile square = w.apply("arith.mulf", {x, x});
  Tile cubic = w.apply("math.fma",
                       {square, w.splatLike(kGeluCubic, x), w.splatLike(1, x)});
  Tile curve = logistic(w, w.apply("arith.mulf", {x, cubic}), 2 * kGeluSlope);
  return w.let("gelu", w.apply("arith.mulf", {x, curve}));
}

Tile applyEpilogue(KernelWriter &w, const std::vector<Epilogue> &steps,
                   Tile values, const std::function<Tile(Epilogue)> &load) {
  static const std::map<Epilogue, decltype(&relu)> activations = {
      {Epilogue::Relu, relu},
      {Epilogue::Gelu, gelu},
      {Epilogue::Silu, silu},
      {Epilogue::GeluTanh, geluTanh}};
  for (Epilogue step : steps) {
    if (activations.contains(step)) {
      values = activations.at(step)(w, values);
      continue;
    }
    Tile other = w.convert(load(step), values.type);
    values = step == Epilogue::Mul ? w.apply("arith.mulf", {values, other})
                                   : w.sum(values, other);
  }
  return values;
}

} // namespace xetune
