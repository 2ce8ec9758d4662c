#include "tuner/search/Features.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace xetune {

// Moving a feature over its whole range multiplies the correlation of two
// configs by exp(-weight). These only start the learning, which soon moves a
// weight by a factor of five.
constexpr float kMagnitudeWeight = 0.28F;
constexpr float kPowerOfTwoWeight = 0.14F;
constexpr float kSwitchWeight = 0.08F;
constexpr float kAlignmentWeight = 0.06F;
constexpr float kIdentityWeight = 0.04F;
/// Pairs grow as the square of the knobs, and families list tile sizes first.
constexpr size_t kMostFactors = 7;

/// The logarithm, continued through 0 to negative values.
static float magnitude(int32_t value) {
  if (value == 0)
    return -1;
  float size = std::log2(std::abs(float(value)));
  return value > 0 ? size : -2 - size;
}

/// Zero counts as one, since it mostly means "off" in a list such as 0, 1,
/// 2, 4.
static bool isRound(int32_t value) { return value == 0 || isPowerOfTwo(value); }

static float alignment(int32_t value) {
  return value == 0 ? 0 : float(std::countr_zero(uint32_t(value)));
}

void Features::addKnob(size_t knob, const std::vector<int32_t> &values) {
  if (values.size() == 2)
    features.push_back({Identity, kSwitchWeight, knob});
  if (values.size() <= 2)
    return;
  features.push_back({Identity, kIdentityWeight, knob});
  features.push_back({.kind = Magnitude,
                      .weight = kMagnitudeWeight,
                      .knob = knob,
                      .low = magnitude(values.front()),
                      .high = magnitude(values.back())});
  auto round = std::ranges::count_if(values, isRound);
  if (round < 2 || round == std::ssize(values))
    return;
  features.push_back({PowerOfTwo, kPowerOfTwoWeight, knob});
  if (values.size() > 4) {
    auto [least, most] = std::ranges::minmax(values, {}, alignment);
    features.push_back({.kind = Alignment,
                        .weight = kAlignmentWeight,
                        .knob = knob,
                        .low = alignment(least),
                        .high = alignment(most)});
  }
}

void Features::addProducts(const KnobValues &values) {
  std::vector<size_t> factors;
  for (size_t knob = 0; knob < values.size(); ++knob)
    if (values[knob].size() > 2 && values[knob].front() > 0 &&
        factors.size() < kMostFactors)
      factors.push_back(knob);
  for (size_t a : factors)
    for (size_t b : factors)
      if (a < b)
        features.push_back(
            {.kind = Product,
             .weight = kMagnitudeWeight / float(factors.size()),
             .knob = a,
             .other = b,
             .low = magnitude(values[a].front()) + magnitude(values[b].front()),
             .high =
                 magnitude(values[a].back()) + magnitude(values[b].back())});
}

Features::Features(const KnobValues &values) : knobCount(values.size()) {
  for (size_t knob = 0; knob < values.size(); ++knob)
    addKnob(knob, values[knob]);
  addProducts(values);
  // Huge values may be one and the same as floats.
  std::erase_if(features, [](const Feature &f) { return f.low >= f.high; });
}

Eigen::MatrixXf Features::of(std::span<const Point> points) const {
  Eigen::MatrixXf rows(points.size(), features.size());
  std::vector<float> logs(knobCount);
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    const Point &point = points[row];
    std::ranges::transform(std::span(point).first(knobCount), logs.begin(),
                           magnitude);
    auto valueOf = [&](const Feature &feature) {
      auto scaled = [&](float value) {
        return std::clamp((value - feature.low) / (feature.high - feature.low),
                          0.0F, 1.0F);
      };
      switch (feature.kind) {
      case Identity:
        return float(point[feature.knob]);
      case Magnitude:
        return scaled(logs[feature.knob]);
      case PowerOfTwo:
        return isRound(point[feature.knob]) ? 1.0F : 0.0F;
      case Alignment:
        return scaled(alignment(point[feature.knob]));
      case Product:
        break;
      }
      return scaled(logs[feature.knob] + logs[feature.other]);
    };
    // A space of one config has no features, and so no row to point at.
    for (Eigen::Index column = 0; column < rows.cols(); ++column)
      rows(row, column) = valueOf(features[column]);
  }
  return rows;
}

Eigen::VectorXf Features::expectedWeights() const {
  Eigen::VectorXf weights(features.size());
  std::ranges::transform(features, weights.begin(), &Feature::weight);
  return weights;
}

} // namespace xetune
