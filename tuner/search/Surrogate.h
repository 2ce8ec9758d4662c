// Predicts which untried configs may beat the best so far.
#pragma once

#include "tuner/search/Hints.h"
#include "tuner/search/Scores.h"

namespace xetune {

class Surrogate {
public:
  Surrogate(const Features &features, const Hints &hints);

  /// Takes all trials so far, oldest first; there must be one. `pending`
  /// configs are being tried, so their surroundings lose appeal.
  void update(std::span<const Ranked> trials, std::span<const Point> pending);

  /// Up to `count` of the best configs tried, best first.
  std::span<const Point> leaders(size_t count) const;

  /// The expected improvement of each point on the best score.
  Eigen::ArrayXf acquisition(std::span<const Point> points) const;

private:
  struct Description {
    Eigen::MatrixXf features, hints;
  };

  Description describe(std::span<const Point> points) const;
  GaussianProcess::Inputs inputsOf(const Description &description) const;
  /// The scores that the hints alone would predict.
  Eigen::VectorXf hintedScores(const Description &description) const;
  int takeLearningSteps(size_t trialCount);

  const Features &features;
  const Hints &hints;
  GaussianProcess model;
  Scored scored;
  /// The hints' means over the trials.
  Eigen::RowVectorXf centre;
  size_t trialsSeen = 0;
  double stepsOwed = 0;
};

} // namespace xetune
