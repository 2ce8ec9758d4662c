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

/// How far gelu in f32 may be from its definition. OpenCL allows erf 16 ulp,
/// but far out it is exactly 1.
inline double geluError(double x) {
  return std::abs(x) > 16 ? 0 : 0x1p-19 * std::abs(x);
}

/// OpenCL allows exp and division about 3 ulp each. Far out, only the division
/// is left.
inline double siluError(double x) {
  return (std::abs(x) > 32 ? 0x1.8p-22 : 0x1p-19) * std::abs(x);
}

inline double geluTanh(double x) {
  return x / 2 *
         (1 + std::tanh(std::sqrt(2 / std::numbers::pi) *
                        (x + 0.044715 * x * x * x)));
}

inline double silu(double x) { return x / (1 + std::exp(-x)); }

} // namespace xetune
