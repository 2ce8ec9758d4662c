#include "tuner/search/GaussianProcess.h"

#include <Eigen/Cholesky>

#include <cmath>

namespace xetune {

using Eigen::ArrayXf;
using Eigen::ArrayXXf;
using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

// Variances, for values that have a variance of 1.
constexpr float kExpectedSignal = 2;
constexpr float kExpectedNoise = 0.02F;
/// Relative to the signal. It keeps the Cholesky factor sound in single
/// precision, which is twice as fast as double.
constexpr float kLeastNoise = 2e-3F;
/// The standard deviation of each parameter's logarithm, before any data.
constexpr float kDoubt = 0.8F;
constexpr float kLearningRate = 0.2F;

/// The cap makes all unequal integers equally far apart.
static auto squaredGaps(const auto &values, float value) {
  return (values.array() - value).square().min(1.0F);
}

/// Of one row of `b` with each of the last `count` rows of `a`.
static ArrayXf correlations(const MatrixXf &a, Index count, const MatrixXf &b,
                            Index row, const VectorXf &weights) {
  // Further out, exp gives subnormal numbers, on which arithmetic is slow.
  constexpr float kFar = 20;
  ArrayXf distances = ArrayXf::Zero(count);
  for (Index f = 0; f < weights.size(); ++f)
    distances += weights[f] * squaredGaps(a.col(f).tail(count), b(row, f));
  return (-distances.min(kFar)).exp();
}

/// The upper triangle is zero.
static ArrayXXf lowerCorrelations(const MatrixXf &features,
                                  const VectorXf &weights) {
  Index count = features.rows();
  ArrayXXf lower = ArrayXXf::Zero(count, count);
  for (Index j = 0; j < count; ++j)
    lower.col(j).tail(count - j) =
        correlations(features, count - j, features, j, weights);
  return lower;
}

GaussianProcess::GaussianProcess(const VectorXf &expectedWeights)
    : expected(expectedWeights.size() + 2) {
  expected.head(expectedWeights.size()) = expectedWeights.array().log();
  expected.tail(2) << std::log(kExpectedSignal), std::log(kExpectedNoise);
  parameters = expected;
  momentum = ArrayXf::Zero(expected.size());
  energy = ArrayXf::Ones(expected.size());
}

VectorXf GaussianProcess::weights() const {
  return parameters.head(parameters.size() - 2).exp();
}

float GaussianProcess::signal() const {
  return std::exp(parameters[parameters.size() - 2]);
}

float GaussianProcess::noise() const {
  return std::exp(parameters[parameters.size() - 1]);
}

MatrixXf GaussianProcess::covariance(const Inputs &inputs,
                                     const ArrayXXf &correlation) const {
  MatrixXf lower = signal() * correlation;
  lower.noalias() += inputs.trends * inputs.trends.transpose();
  lower.diagonal().array() += noise() + kLeastNoise * std::max(signal(), 0.1F);
  return lower;
}

MatrixXf GaussianProcess::covarianceWithKnown(const Inputs &inputs) const {
  VectorXf weight = weights();
  MatrixXf cross = known.trends * inputs.trends.transpose();
  for (Index j = 0; j < cross.cols(); ++j)
    cross.col(j).array() +=
        signal() *
        correlations(known.features, cross.rows(), inputs.features, j, weight);
  return cross;
}

// With covariance K and a = inverse(K) * values, the log likelihood changes
// with K as (a * a' - inverse(K)) / 2.
ArrayXf GaussianProcess::gradient(const Inputs &inputs,
                                  const VectorXf &values) const {
  Index count = values.size();
  VectorXf weight = weights();
  ArrayXXf correlation = lowerCorrelations(inputs.features, weight);
  MatrixXf inverse = MatrixXf::Identity(count, count);
  covariance(inputs, correlation).llt().solveInPlace(inverse);
  VectorXf solved = inverse * values;
  MatrixXf doubled = solved * solved.transpose() - inverse;
  // The lower triangle, doubled, stands for both.
  ArrayXXf terms = signal() * correlation * doubled.array();

  ArrayXf slopes = ArrayXf::Zero(parameters.size());
  for (Index j = 0; j < count; ++j)
    for (Index f = 0; f < weight.size(); ++f)
      slopes[f] -=
          weight[f] * (terms.col(j).tail(count - j) *
                       squaredGaps(inputs.features.col(f).tail(count - j),
                                   inputs.features(j, f)))
                          .sum();
  slopes.tail(2) << terms.sum() - terms.matrix().trace() / 2,
      noise() * doubled.trace() / 2;
  return slopes + (expected - parameters) / (kDoubt * kDoubt);
}

void GaussianProcess::learn(const Inputs &inputs, const VectorXf &values,
                            int steps) {
  // The averages are short, because the data changes every few steps.
  constexpr float kMomentumRate = 0.5F;
  constexpr float kEnergyRate = 0.1F;
  constexpr float kFlat = 0.1F;
  for (int step = 0; step < steps; ++step) {
    ArrayXf slopes = gradient(inputs, values);
    momentum += kMomentumRate * (slopes - momentum);
    energy += kEnergyRate * (slopes.square() - energy);
    parameters += kLearningRate * momentum / (energy.sqrt() + kFlat);
  }
}

void GaussianProcess::condition(Inputs inputs, const VectorXf &values) {
  known = std::move(inputs);
  factor = covariance(known, lowerCorrelations(known.features, weights()))
               .llt()
               .matrixL();
  // The factor of a leading block is the leading block of the factor.
  auto lower = factor.topLeftCorner(values.size(), values.size())
                   .triangularView<Eigen::Lower>();
  coefficients = VectorXf::Zero(factor.rows());
  coefficients.head(values.size()) =
      lower.transpose().solve(lower.solve(values));
}

GaussianProcess::Prediction
GaussianProcess::predict(const Inputs &inputs) const {
  constexpr float kLeastVariance = 1e-6F;
  MatrixXf cross = covarianceWithKnown(inputs);
  ArrayXf mean = cross.transpose() * coefficients;
  factor.triangularView<Eigen::Lower>().solveInPlace(cross);
  ArrayXf variance = signal() + inputs.trends.rowwise().squaredNorm().array() -
                     cross.colwise().squaredNorm().transpose().array();
  return {mean, variance.max(kLeastVariance).sqrt()};
}

ArrayXf GaussianProcess::predictMean(const Inputs &inputs) const {
  return covarianceWithKnown(inputs).transpose() * coefficients;
}

} // namespace xetune
