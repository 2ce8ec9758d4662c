#include "tuner/search/Surrogate.h"

#include <gmock/gmock.h>

#include <cmath>

namespace xetune {
namespace {

using testing::Contains;

/// Random points in three features, with a constant trend.
GaussianProcess::Inputs randomInputs(int count, uint64_t seed) {
  std::mt19937_64 random(seed);
  Eigen::MatrixXf features(count, 3);
  for (float &value : features.reshaped())
    value = float(random() % 1000) / 1000;
  return {features, Eigen::MatrixXf::Ones(count, 1)};
}

Eigen::VectorXf wave(const GaussianProcess::Inputs &inputs) {
  return (5 * inputs.features.col(1).array()).sin();
}

TEST(GaussianProcess, LearnsWhichFeatureMattersAndPredictsNewPoints) {
  GaussianProcess model(Eigen::VectorXf::Constant(3, 0.2F));
  GaussianProcess::Inputs known = randomInputs(40, 1);
  model.learn(known, wave(known), 60);
  model.condition(known, wave(known));
  Eigen::VectorXf weights = model.weights();
  EXPECT_GT(weights[1], 10 * std::max(weights[0], weights[2]));
  GaussianProcess::Inputs fresh = randomInputs(20, 2);
  EXPECT_LT((model.predictMean(fresh) - wave(fresh).array()).abs().maxCoeff(),
            0.15);
}

TEST(GaussianProcess, APendingPointLowersTheDeviationAndKeepsTheMean) {
  GaussianProcess model(Eigen::VectorXf::Constant(3, 5));
  GaussianProcess::Inputs all = randomInputs(6, 1);
  GaussianProcess::Inputs known{all.features.topRows(5), all.trends.topRows(5)};
  model.condition(known, wave(known));
  GaussianProcess::Prediction before = model.predict(all);
  model.condition(all, wave(known));
  GaussianProcess::Prediction after = model.predict(all);
  EXPECT_NEAR(after.mean[5], before.mean[5], 1e-4);
  EXPECT_LT(after.deviation[5], before.deviation[5] / 2);
}

TEST(Features, StayFiniteAndInRangeForAnyValues) {
  Features features(
      {{-5, 0, 1, 3, 4}, {INT32_MAX - 2, INT32_MAX - 1, INT32_MAX}, {7}});
  std::vector<Point> points = {{-5, INT32_MAX, 7}, {4096, 1, 0}};
  Eigen::MatrixXf rows = features.of(points);
  ASSERT_GT(rows.cols(), 2);
  for (float value : rows.reshaped())
    EXPECT_TRUE(value == std::trunc(value) || (value > 0 && value < 1))
        << value;
}

TEST(Scores, RankTrialsWithFailuresLastAndTiesEqual) {
  std::vector<Ranked> trials = {{INFINITY, {0}}, {5, {1}}, {1, {2}}, {5, {3}}};
  Scored scored = scoreTrials(trials, 10);
  EXPECT_EQ(scored.points.front(), Point{2});
  EXPECT_EQ(scored.points.back(), Point{0});
  EXPECT_THAT(std::vector(scored.scores.begin(), scored.scores.end()),
              testing::Pointwise(testing::FloatEq(), {std::sqrt(2.0F), 0.0F,
                                                      0.0F, -std::sqrt(2.0F)}));
}

TEST(Scores, OfManyTrialsKeepTheBestTheLastAndTheWorst) {
  std::vector<Ranked> trials;
  for (int32_t i = 0; i < 1000; ++i)
    trials.push_back({double((i + 500) % 1000), {i}});
  Scored scored = scoreTrials(trials, 30);
  EXPECT_EQ(scored.points.size(), 30U);
  for (int32_t i : {500, 509, 990, 999, 499})
    EXPECT_THAT(scored.points, Contains(Point{i}));
}

TEST(Neighbourhood, RepairsAStepThatIsIllegalAlone) {
  Space space(3, 2);
  const Space::Group *few = space.addGroup({2, 1, {1, 2}});
  const Space::Group *many = space.addGroup({2, 1, {1, 2, 8}});
  space.addBlock({{8, 8}, {many}});
  space.addBlock({{8, 16}, {few}});
  space.addBlock({{16, 64}, {many}});
  space.addBlock({{16, 16}, {many}});
  Neighbourhood neighbourhood(space, knobValues(space));
  EXPECT_THAT(neighbourhood.around({8, 8, 8}),
              testing::UnorderedElementsAre(Point{8, 8, 1}, Point{8, 8, 2},
                                            Point{8, 16, 2}, Point{16, 16, 8},
                                            Point{16, 64, 8}));
}

} // namespace
} // namespace xetune
