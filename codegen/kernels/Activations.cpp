#include "codegen/kernels/Activations.h"

#include <numbers>

namespace xetune {

Tile relu(KernelWriter &w, const Tile &x) {
  const char *max = isInteger(x.type) ? "arith.maxsi" : "arith.maximumf";
  return w.let("relu", w.apply(max, {x, w.splatLike(0, x)}));
}

Tile gelu(KernelWriter &w, const Tile &x) {
  Tile scaled =
      w.apply("arith.mulf", {x, w.splatLike(1 / std::numbers::sqrt2, x)});
  Tile erf = w.apply("math.erf", {scaled});
  Tile half = w.apply("arith.mulf", {x, w.splatLike(0.5, x)});
  return w.let("gelu",
               w.apply("arith.mulf", {half, w.sum(erf, w.splatLike(1, x))}));
}

Tile silu(KernelWriter &w, const Tile &x) {
  // The hardware's exponential has base 2.
  Tile exp = w.apply(
      "math.exp2",
      {w.apply("arith.mulf", {x, w.splatLike(-std::numbers::log2e, x)})});
  return w.let("silu",
               w.apply("arith.divf", {x, w.sum(exp, w.splatLike(1, x))}));
}

} // namespace xetune
