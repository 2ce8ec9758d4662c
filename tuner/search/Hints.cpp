#include "tuner/search/Hints.h"

#include "space/Math.h"
#include "tuner/search/Scores.h"

#include <algorithm>
#include <numeric>

namespace xetune {

constexpr size_t kMostRelated = 3;
constexpr size_t kWinnersPerSearch = 3;
/// Fewer trials than this give winners, but no model.
constexpr size_t kFewestRelatedTrials = 8;
constexpr size_t kMostRelatedTrials = 96;
constexpr int kLearningSteps = 20;
/// A related search this far away is trusted half, like the cost model.
constexpr double kHalfTrustDistance = 4;
constexpr float kTrustInCostModel = 0.5F;
/// The loss of estimated speed that makes a good config a middling one.
constexpr double kMiddlingLoss = 0.25;
constexpr size_t kFavouriteBlocks = 48;
/// Configs that differ in fewer knobs teach much the same.
constexpr int kDistinctKnobs = 4;

/// The first trial of each search, then the second of each, and so on.
static std::vector<Point> adaptedWinners(const SearchSetup &setup) {
  std::span searches(setup.related);
  searches = searches.first(std::min(searches.size(), kMostRelated));
  std::vector<Point> winners;
  for (size_t rank = 0; rank < kWinnersPerSearch; ++rank)
    for (const RelatedSearch &search : searches)
      if (rank < search.trials.size())
        if (auto point = setup.space.nearest(search.trials[rank].point))
          winners.push_back(*point);
  return winners;
}

static bool areAlike(const Point &a, const Point &b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0, std::plus(),
                            std::not_equal_to()) < kDistinctKnobs;
}

/// Keeps the order, but puts last those that are like an earlier one.
static std::vector<Point> distinctFirst(const std::vector<Ranked> &configs) {
  std::vector<Point> distinct;
  std::vector<Point> alike;
  for (const Ranked &config : configs) {
    bool repeats = std::ranges::any_of(distinct, [&](const Point &earlier) {
      return areAlike(earlier, config.point);
    });
    (repeats ? alike : distinct).push_back(config.point);
  }
  distinct.insert(distinct.end(), alike.begin(), alike.end());
  return distinct;
}

/// The one trend is a constant, which stands for the unknown mean.
static GaussianProcess::Inputs withLevel(const Eigen::MatrixXf &described) {
  return {described, Eigen::MatrixXf::Ones(described.rows(), 1)};
}

std::optional<Hints::Related> Hints::learnFrom(const RelatedSearch &search,
                                               const Features &features) {
  std::vector<Ranked> trials = search.trials;
  std::erase_if(trials, [](const Ranked &trial) {
    return std::ranges::count(trial.point, kUnset) != 0;
  });
  if (trials.size() < kFewestRelatedTrials)
    return std::nullopt;
  // `scoreTrials` keeps the last trials, and these should be the fastest.
  std::ranges::reverse(trials);
  Scored scored = scoreTrials(trials, kMostRelatedTrials);
  GaussianProcess::Inputs inputs = withLevel(features.of(scored.points));
  Related learned{.model = GaussianProcess(features.expectedWeights())};
  learned.model.learn(inputs, scored.scores, kLearningSteps);
  learned.model.condition(std::move(inputs), scored.scores);
  scored = scoreTrials(trials, trials.size());
  for (Eigen::Index i = 0; const Point &point : scored.points)
    learned.scores.emplace(point, scored.scores[i++]);
  return learned;
}

Hints::Hints(const SearchSetup &setup, const Features &features)
    : prior(setup.prior), liked(adaptedWinners(setup)) {
  std::vector<float> trust;
  for (const RelatedSearch &search : setup.related) {
    if (related.size() == kMostRelated)
      break;
    if (std::optional<Related> learned = learnFrom(search, features)) {
      related.push_back(std::move(*learned));
      trust.push_back(float(1 / (1 + search.distance / kHalfTrustDistance)));
    }
  }
  weights = related.empty() ? features.expectedWeights()
                            : related.front().model.weights();
  if (prior) {
    std::vector<Ranked> best =
        bestOfBlocks(setup.space, prior, kFavouriteBlocks);
    std::ranges::copy(distinctFirst(best), std::back_inserter(liked));
    if (!best.empty())
      leastCost = best.front().cost;
    trust.push_back(kTrustInCostModel);
  }
  // Sources that agree say the same thing, not more of it.
  trusts = Eigen::VectorXf::Map(trust.data(), std::ssize(trust));
  trusts /= std::max(1.0F, trusts.sum());
}

float Hints::handicap(const Point &point) const {
  constexpr float kForEachKnob = 0.3F;
  auto isOdd = [](int32_t value) { return value > 0 && !isPowerOfTwo(value); };
  return prior ? 0 : kForEachKnob * float(std::ranges::count_if(point, isOdd));
}

Eigen::MatrixXf Hints::of(std::span<const Point> points,
                          const Eigen::MatrixXf &described) const {
  // `bestOfBlocks` may miss the least cost, but a hint must stay bounded.
  constexpr double kMostSpeed = 2;
  Eigen::MatrixXf hints(points.size(), trusts.size());
  Eigen::Index column = 0;
  for (const auto &[scores, model] : related) {
    hints.col(column) = model.predictMean(withLevel(described));
    for (Eigen::Index row = 0; row < hints.rows(); ++row)
      if (auto tried = scores.find(points[row]); tried != scores.end())
        hints(row, column) = tried->second;
    ++column;
  }
  if (prior)
    for (Eigen::Index row = 0; row < hints.rows(); ++row)
      hints(row, column) = float(
          std::min(kMostSpeed, leastCost / prior(points[row])) / kMiddlingLoss);
  return hints;
}

} // namespace xetune
