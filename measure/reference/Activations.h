// The activation functions, as their definitions have them.
#pragma once

#include <cmath>
#include <numbers>

namespace xetune {

/// Keeps a NaN.
inline double relu(double x) { return x < 0 ? 0 : x; }

inline double gelu(double x) {
  return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
}

inline double silu(double x) { return x / (1 + std::exp(-x)); }

} // namespace xetune
