#include "tuner/search/Surrogate.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace xetune {

// A fit takes time as the cube of its points.
constexpr size_t kMostTrials = 192;
constexpr size_t kMostPending = 32;
/// How far the true slope of a hint may be from the trusted one. It lets a few
/// trials overrule a cost model that is wrong about this device.
constexpr float kDoubtInHints = 0.5F;
/// Run times have cliffs and spikes that a smooth model does not expect, so its
/// own deviations are too small. A related search has met many of the same
/// ones.
constexpr float kCaution = 2, kCautionBesideSearch = 1.2F;

Surrogate::Surrogate(const Features &features, const Hints &hints)
    : features(features), hints(hints), model(hints.featureWeights()) {}

Surrogate::Description
Surrogate::describe(std::span<const Point> points) const {
  Description description{features.of(points)};
  description.hints = hints.of(points, description.features);
  return description;
}

GaussianProcess::Inputs
Surrogate::inputsOf(const Description &description) const {
  // The first trend is a constant, which stands for the unknown mean.
  Eigen::MatrixXf trends =
      Eigen::MatrixXf::Ones(description.hints.rows(), centre.size() + 1);
  trends.rightCols(centre.size()) =
      kDoubtInHints * (description.hints.rowwise() - centre);
  return {description.features, std::move(trends)};
}

Eigen::VectorXf Surrogate::hintedScores(const Description &description) const {
  return (description.hints.rowwise() - centre) * hints.trust();
}

/// Each new trial earns some steps: fewer later, when one trial changes little.
/// Those of many stored trials are paid over several proposals.
int Surrogate::takeLearningSteps(size_t trialCount) {
  constexpr double kEarlySteps = 3;
  constexpr double kEarlyTrials = 30;
  constexpr double kMostOwed = 30;
  constexpr double kPairsPerUpdate = 40'000;
  auto fitted = double(scored.points.size());
  double earned = double(trialCount - trialsSeen) * kEarlySteps *
                  std::min(1.0, kEarlyTrials / fitted);
  trialsSeen = trialCount;
  stepsOwed = std::min(kMostOwed, stepsOwed + earned);
  auto steps = int(
      std::min(stepsOwed, std::max(1.0, kPairsPerUpdate / (fitted * fitted))));
  stepsOwed -= steps;
  return steps;
}

void Surrogate::update(std::span<const Ranked> trials,
                       std::span<const Point> pending) {
  scored = scoreTrials(trials, kMostTrials);
  Eigen::Index count = scored.scores.size();
  std::vector<Point> points = scored.points;
  std::ranges::copy(pending.last(std::min(pending.size(), kMostPending)),
                    std::back_inserter(points));
  Description description = describe(points);
  centre = description.hints.topRows(count).colwise().mean();

  GaussianProcess::Inputs inputs = inputsOf(description);
  Eigen::VectorXf residuals =
      scored.scores - hintedScores(description).head(count);
  model.learn({inputs.features.topRows(count), inputs.trends.topRows(count)},
              residuals, takeLearningSteps(trials.size()));
  model.condition(std::move(inputs), residuals);
}

std::span<const Point> Surrogate::leaders(size_t count) const {
  return std::span(scored.points).first(std::min(count, scored.points.size()));
}

static float expectedImprovement(float lead, float deviation) {
  double z = lead / deviation;
  double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
  double chance = std::erfc(-z / std::numbers::sqrt2) / 2;
  return float(deviation * (z * chance + density));
}

Eigen::ArrayXf Surrogate::acquisition(std::span<const Point> points) const {
  Description description = describe(points);
  auto [mean, deviation] = model.predict(inputsOf(description));
  Eigen::ArrayXf lead =
      mean + hintedScores(description).array() - scored.scores[0];
  for (Eigen::Index i = 0; i < lead.size(); ++i)
    lead[i] -= hints.handicap(points[i]);
  float caution =
      std::lerp(kCaution, kCautionBesideSearch, hints.trustInSearches());
  return lead.binaryExpr(caution * deviation, &expectedImprovement);
}

} // namespace xetune
