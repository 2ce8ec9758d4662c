// The statistics behind regression detection. They know nothing of kernels.
#pragma once

#include <span>
#include <vector>

namespace xetune {

/// The median, or 0 of nothing.
double middleOf(std::vector<double> values);

double meanOf(std::span<const double> values);

/// The standard deviation that the median absolute deviation implies, if that
/// is less than the plain one.
double robustDeviation(std::vector<double> values);

/// The chance that Student's t exceeds `t`.
double chanceAbove(double t, double degrees);

/// An estimate of a variance, and its degrees of freedom.
struct Variance {
  double value = 0, degrees = 0;
};

Variance combine(Variance a, Variance b);

/// Improves each estimate with what the others say, as far as they are alike
/// (empirical Bayes). One that is plainly unlike the others stays as it is.
void moderate(std::span<Variance> estimates);

/// The values from `begin` up to `end`, and their mean.
struct Level {
  size_t begin, end;
  double mean;

  size_t size() const { return end - begin; }
};

/// The steps that fit best, when each must lower the sum of squares by `price`.
std::vector<Level> fitLevels(std::span<const double> values, double price);

/// The least sum of squares that two levels leave.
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

} // namespace xetune
