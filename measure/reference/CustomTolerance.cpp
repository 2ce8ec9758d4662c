#include "measure/reference/CustomTolerance.h"

#include "codegen/custom/TemplateKernel.h"

#include <algorithm>
#include <cmath>

namespace xetune {

/// For when nothing better is known: a few units in the last place of a 16-bit
/// type, and room for a long sum of f32 to be taken in another order.
static double loosestTolerance(ElementType type) {
  if (isInteger(type))
    return 0;
  if (type == ElementType::F32)
    return 1e-4;
  if (byteSize(type) == 1)
    return std::ldexp(1, 1 - precisionOf(type));
  return type == ElementType::F16 ? 2e-3 : 1.6e-2;
}

/// The median and the upper decile of the finite magnitudes above zero, without
/// the elements that nothing has written.
static std::array<double, 2> typicalSizes(const std::vector<double> &values,
                                          double poison) {
  std::vector<double> sizes;
  for (double value : values)
    if (std::isfinite(value) && value != 0 && value != poison)
      sizes.push_back(std::abs(value));
  auto quantile = [&](size_t tenths) {
    auto at = sizes.begin() + long(sizes.size() * tenths / 10);
    std::ranges::nth_element(sizes, at);
    return sizes.empty() ? 0 : *at;
  };
  return {quantile(5), quantile(9)};
}

Expected withTolerances(std::vector<double> values, ElementType type,
                        const TemplateKernel &kernel, Buffer::Fill fill) {
  // The GPU may flush a subnormal f32.
  constexpr double kFlushed = 0x1p-126;
  // A few sums may all happen to cancel, and so say little of their terms'
  // size.
  constexpr size_t kFewSums = 64;
  const CustomReference &reference = kernel.spec.reference;
  const Arithmetic &arithmetic = kernel.referenceArithmetic();

  // The arithmetic behind a file is unknown, unless the kernel only copies.
  bool isFile = reference.isFiles();
  bool isKnown = !reference.tolerance &&
                 !kernel.firstInstance().arithmetic.roundsForDpas &&
                 !(isFile && arithmetic.computesOnFloats);
  double error = arithmetic.error;
  if (arithmetic.hasReduction && values.size() < kFewSums)
    error = std::max(error, loosestTolerance(ElementType::F32));

  auto [median, decile] = typicalSizes(values, poisonValue(type));
  Expected expected{.isBitwise =
                        isKnown && !isFile && !arithmetic.computesOnFloats};
  if (isKnown && error > 0 && isNarrowFloat(type)) {
    // Short chains of operations often end exactly on a midpoint, and small
    // integers do so too often to tell anything.
    constexpr double kTies = 1.0 / 32;
    double inHalfUlps = std::ldexp(error, precisionOf(type));
    bool tells = inHalfUlps < 1 && fill != Buffer::Fill::SmallIntegers;
    expected.rounded = {.leastSize = median,
                        .share = tells ? kTies + inHalfUlps / 16 : 1};
  }

  // Terms cancel, so a small element may err by as much as a typical one.
  double loosest = reference.tolerance.value_or(loosestTolerance(type));
  for (double value : values) {
    double tolerance = loosest * (std::abs(value) + median);
    if (isKnown)
      tolerance = std::min(tolerance, error * (std::abs(value) + decile));
    if (arithmetic.computesOnFloats && !isInteger(type))
      tolerance += kFlushed;
    // Where a sum overflows depends on its order.
    bool overflows = fill == Buffer::Fill::Wide && error > 0 && !isFile &&
                     !std::isfinite(value);
    expected.tolerances.push_back(overflows ? kUnspecified : tolerance);
  }
  expected.values = std::move(values);
  return expected;
}

} // namespace xetune
