#include "codegen/kernels/Activations.h"

#include "mlir/IR/TypeUtilities.h"

#include <map>
#include <numbers>

namespace xetune {

// Upstream's pipeline lowers arith.maximumf so that it drops NaN, and does not
// lower math.erf, so both are spelt out.

Tile relu(const Tile &x) {
  if (mlir::getElementTypeOrSelf(x.value).isInteger())
    return let("relu", larger(x, 0));
  return let("relu", select(compare(FloatTest::UGT, x, 0), x, 0));
}

/// Formula 7.1.26 of Abramowitz and Stegun, good to 1.5e-7.
Tile erf(const Tile &x) {
  Tile t = 1 / fma(abs(x), 0.3275911F, 1);
  Tile polynomial = 1.061405429F;
  for (float next : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F})
    polynomial = fma(polynomial, t, next);
  Tile gaussian = exp2(x * x * -std::numbers::log2e);
  return let("erf", copysign(1 - polynomial * t * gaussian, x));
}

Tile gelu(const Tile &x) {
  Tile curve = erf(x * (1 / std::numbers::sqrt2));
  Tile half = x * 0.5;
  return let("gelu", half * (curve + 1));
}

Tile silu(const Tile &x) {
  // The hardware's exponential has base 2.
  return let("silu", x / (exp2(x * -std::numbers::log2e) + 1));
}

Tile logistic(const Tile &x, double factor) {
  return 1 / (exp2(x * (-factor * std::numbers::log2e)) + 1);
}

/// (1 + tanh(u)) / 2 is the logistic function of 2u.
Tile geluTanh(const Tile &x) {
  return let("gelu",
             x * logistic(x * fma(x * x, kGeluCubic, 1), 2 * kGeluSlope));
}

Tile shiftedExp2(const Tile &x, const Tile &max, double factor) {
  return exp2((x - max) * factor);
}

Tile roundQuickly(const Tile &values, ElementType type,
                  const Condition &keepsNan) {
  using enum ElementType;
  if (type != BF16)
    return convert(values, type);
  // Half a unit in the last place is added. As an integer it takes one
  // instruction, but may carry out of a NaN's payload. As a float it takes two.
  Tile bits = bitcast(values, I32);
  Tile asFloat = fma(bitcast(bits & 0xFF800000, F32), 0x1p-8, values);
  Tile asInteger = bits + 0x8000;
  Tile raised = select(keepsNan, bitcast(asFloat, I32), asInteger);
  return bitcast(resize(raised >> 16, I16), BF16);
}

Tile applyEpilogue(const std::vector<Epilogue> &steps, Tile values,
                   ElementType type,
                   const std::function<Tile(Epilogue)> &load) {
  static const std::map<Epilogue, decltype(&relu)> activations = {
      {Epilogue::Relu, relu},
      {Epilogue::Gelu, gelu},
      {Epilogue::Silu, silu},
      {Epilogue::GeluTanh, geluTanh}};
  for (Epilogue step : steps) {
    if (activations.contains(step)) {
      values = activations.at(step)(values);
      continue;
    }
    Tile other = convert(load(step), type);
    values = step == Epilogue::Mul ? values * other : values + other;
  }
  return values;
}

} // namespace xetune
