// Gaussian process regression that learns how much each feature matters.
#pragma once

#include <Eigen/Core>

namespace xetune {

class GaussianProcess {
public:
  /// A row for each point.
  struct Inputs {
    /// Points with similar features have similar values. A column holds either
    /// integers, which are only equal or not, or numbers from 0 to 1.
    Eigen::MatrixXf features;
    /// The value is linear in these, with slopes of about 1 or less.
    Eigen::MatrixXf trends;
  };

  struct Prediction {
    Eigen::ArrayXf mean, deviation;
  };

  /// The learned weights of the features are drawn towards `expectedWeights`.
  explicit GaussianProcess(const Eigen::VectorXf &expectedWeights);

  /// Takes `steps` steps of gradient ascent on the posterior density of the
  /// weights, signal and noise, from where the last call ended. Values should
  /// have a spread of about 1.
  void learn(const Inputs &inputs, const Eigen::VectorXf &values, int steps);

  /// `values` belong to the first rows. Further rows are points whose values
  /// are still to come: they leave the mean alone, and lower the deviation.
  void condition(Inputs inputs, const Eigen::VectorXf &values);

  Prediction predict(const Inputs &inputs) const;
  /// Cheaper than `predict`.
  Eigen::ArrayXf predictMean(const Inputs &inputs) const;

  Eigen::VectorXf weights() const;

private:
  /// A column for each of `inputs`, and a row for each known point.
  Eigen::MatrixXf covarianceWithKnown(const Inputs &inputs) const;
  /// Only the lower triangle is valid.
  Eigen::MatrixXf covariance(const Inputs &inputs,
                             const Eigen::ArrayXXf &correlation) const;
  Eigen::ArrayXf gradient(const Inputs &inputs,
                          const Eigen::VectorXf &values) const;
  float signal() const;
  float noise() const;

  /// Logarithms: of each feature's weight, then the signal, then the noise.
  Eigen::ArrayXf parameters, expected;
  /// Adam's running means of the gradient and of its square.
  Eigen::ArrayXf momentum, energy;

  Inputs known;
  /// The lower Cholesky factor of the known points' covariance.
  Eigen::MatrixXf factor;
  Eigen::VectorXf coefficients;
};

} // namespace xetune
