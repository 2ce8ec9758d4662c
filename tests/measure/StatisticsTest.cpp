#include "measure/Statistics.h"

#include <gtest/gtest.h>

#include <numeric>

namespace xetune {

TEST(Statistics, Median) {
  EXPECT_EQ(median({5, 1, 3}), 3);
  EXPECT_EQ(median({4, 1, 2, 100}), 3);
}

TEST(Statistics, TheIntervalMatchesTheSignTestsTable) {
  for (auto [count, low] :
       {std::pair(1, 1), {6, 1}, {10, 2}, {20, 6}, {100, 40}}) {
    std::vector<double> samples(count);
    std::iota(samples.rbegin(), samples.rend(), 1);
    EXPECT_EQ(medianInterval(samples).low, low);
    EXPECT_EQ(medianInterval(samples).high, count + 1 - low);
  }
}

TEST(Statistics, DriftNeedsBothSizeAndSignificance) {
  EXPECT_NEAR(driftBetween({99, 100, 101}, {119, 120, 121}).value_or(0), 0.2,
              1e-9);
  EXPECT_FALSE(driftBetween({100, 100, 100}, {102, 102, 102}));
  EXPECT_FALSE(driftBetween({80, 100, 130}, {90, 120, 140}));
}

TEST(Statistics, RankCorrelation) {
  EXPECT_DOUBLE_EQ(rankCorrelation({1, 2, 3}, {10, 200, 3000}), 1);
  EXPECT_DOUBLE_EQ(rankCorrelation({1, 2, 3, 4}, {4, 3, 1, 2}), -0.8);
  EXPECT_EQ(rankCorrelation({1, 2, 3}, {7, 7, 7}), 0);
}

} // namespace xetune
