// Formula 7.1.26 of Abramowitz and Stegun, good to 1.5e-7: for x >= 0,
// erf(x) = 1 - P(t) t exp(-x x), with t = 1 / (1 + kErfScale x).
#pragma once

#include <array>

namespace xetune {

constexpr float kErfScale = 0.3275911F;
/// From the highest power down.
constexpr std::array kErfPolynomial = {
    1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F};

} // namespace xetune
