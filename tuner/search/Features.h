// Describes configs by numbers along which run time tends to change smoothly.
#pragma once

#include "tuner/search/Neighbourhood.h"

#include <Eigen/Core>

#include <span>

namespace xetune {

class Features {
public:
  explicit Features(const KnobValues &values);

  /// A row for each point, which need not be in the space. A column holds
  /// either integers, or numbers from 0 to 1.
  Eigen::MatrixXf of(std::span<const Point> points) const;

  /// How much each feature is expected to matter before any trial.
  Eigen::VectorXf expectedWeights() const;

private:
  enum Kind {
    /// The value itself, for effects that follow no order.
    Identity,
    /// Its logarithm.
    Magnitude,
    PowerOfTwo,
    /// How often 2 divides it.
    Alignment,
    /// The logarithm of two knobs' product, such as a tile's area.
    Product
  };

  struct Feature {
    Kind kind;
    float weight;
    size_t knob, other = 0;
    /// The range that is mapped to 0 to 1.
    float low = 0, high = 1;
  };

  void addKnob(size_t knob, const std::vector<int32_t> &values);
  void addProducts(const KnobValues &values);

  std::vector<Feature> features;
  size_t knobCount;
};

} // namespace xetune
