// The times of configs over a whole range, from their trials at a few sizes.
#pragma once

#include "space/RangeModel.h"

namespace xetune {

/// A trial at one size. One that failed has no time.
struct Observation {
  int64_t size;
  Point point;
  std::optional<double> timeUs;
  std::optional<BinaryInfo> binary;
};

/// The configs that have passed wherever they were tried.
struct Predictions {
  std::vector<Point> points;
  std::vector<Curve> curves;
};

/// A config's time is its estimate, corrected by the model's error for all
/// configs near that size, and by what is left of its own.
Predictions predict(RangeModel &model,
                    const std::vector<Observation> &observations);

} // namespace xetune
