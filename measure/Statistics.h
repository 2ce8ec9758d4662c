#pragma once

#include "space/Math.h"

#include <optional>

namespace xetune {

struct Interval {
  double low, high;
};

/// A 95% confidence interval for the median, from order statistics, so that it
/// assumes nothing of the noise. Below six samples it is their whole range.
Interval medianInterval(std::vector<double> samples);

/// The later median over the earlier, less 1, if they differ by more than 5%
/// and their confidence intervals do not meet.
std::optional<double> driftBetween(const std::vector<double> &earlier,
                                   const std::vector<double> &later);

/// Spearman's correlation of two lists of equal length; 0 if one is constant.
double rankCorrelation(const std::vector<double> &a,
                       const std::vector<double> &b);

} // namespace xetune
