// What is known about a space before any trial: the cost model's opinion, and
// the results of related searches.
#pragma once

#include "tuner/search/Features.h"
#include "tuner/search/GaussianProcess.h"
#include "tuner/search/Strategy.h"

#include <unordered_map>

namespace xetune {

class Hints {
public:
  Hints(const SearchSetup &setup, const Features &features);

  /// A column for each source, in which higher is faster, and a difference of 1
  /// is like that between a good config and a middling one. `described` holds
  /// the points' features.
  Eigen::MatrixXf of(std::span<const Point> points,
                     const Eigen::MatrixXf &described) const;

  /// For each column, how much of a difference is expected to be real.
  const Eigen::VectorXf &trust() const { return trusts; }

  /// The related searches' part of that, from 0 to 1.
  float trustInSearches() const {
    return trusts.head(std::ssize(related)).sum();
  }

  /// Configs in the space that some source thinks well of, in the order in
  /// which to try them.
  const std::vector<Point> &favourites() const { return liked; }

  /// What a config is expected to lose that no column says. Only where there is
  /// no cost model, it loses for each knob that is no power of two.
  float handicap(const Point &point) const;

  /// How much each feature mattered in the nearest related search.
  const Eigen::VectorXf &featureWeights() const { return weights; }

private:
  struct Related {
    /// Of the configs that it tried. The model guesses at the others.
    std::unordered_map<Point, float, PointHash> scores;
    GaussianProcess model;
  };
  static std::optional<Related> learnFrom(const RelatedSearch &search,
                                          const Features &features);

  CostFunction prior;
  double leastCost = 1;
  std::vector<Related> related;
  Eigen::VectorXf trusts, weights;
  std::vector<Point> liked;
};

} // namespace xetune
