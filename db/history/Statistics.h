// The statistics behind regression detection. They know nothing of kernels.
#pragma once

#include "space/Math.h"

#include <optional>
#include <span>

namespace xetune::stats {

double mean(std::span<const double> values);

/// The standard deviation that the median absolute deviation implies, if that
/// is less than the plain one.
double robustDeviation(std::vector<double> values);

/// The one-sided p-value of Student's t.
double tTestPValue(double t, double degrees);

/// The p-value of a ratio of two variances with those degrees of freedom.
double fTestPValue(double ratio, double numerator, double denominator);

/// An estimate of a variance, and its degrees of freedom.
struct Variance {
  double value = 0, degrees = 0;
};

Variance pool(Variance a, Variance b);

/// Empirical Bayes shrinkage: moves each estimate towards the others, as far as
/// they are alike. An outlier stays as it is.
void shrink(std::span<Variance> estimates);

/// The values from `begin` up to `end`, and their mean.
struct Segment {
  size_t begin, end;
  double mean;

  size_t size() const { return end - begin; }
};

/// The steps that fit best, when each must lower the sum of squares by
/// `penalty`.
std::vector<Segment> fitSegments(std::span<const double> values,
                                 double penalty);

/// The least sum of squares that two segments leave.
double oneStepSquares(std::span<const double> values);

/// A least-squares line over the positions of three values or more.
struct Line {
  double first, last;
  /// The sum of the squared residuals.
  double squares;
  /// The variance of `last - first`, when each value has a variance of 1.
  double riseVariance;
};

Line fitLine(std::span<const double> values);

/// Flat, then a steady rise, then flat again. Either flat part may be empty.
struct Ramp {
  /// The position of the first value that has risen.
  size_t begin;
  /// The sum of the squared residuals.
  double squares;
};

/// The least-squares ramp that takes at least `shortest` values to rise.
std::optional<Ramp> fitRamp(std::span<const double> values, size_t shortest);

} // namespace xetune::stats
