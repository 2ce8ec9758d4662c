#include "tuner/search/Race.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace xetune {
namespace {

using testing::AllOf;
using testing::Each;
using testing::SizeIs;

class Race : public testing::Test {
protected:
  /// Every sample takes `drift` longer than the one before, of any config.
  Sampler timed(double time, double noise = 0) {
    return [=, this](size_t count) {
      std::vector<double> samples(count);
      for (double &sample : samples)
        sample = time * (1 + noise * normal(random) + drift * double(taken++));
      return samples;
    };
  }

  std::mt19937_64 random{1};
  std::normal_distribution<double> normal;
  size_t taken = 0;
  double drift = 0;
};

TEST_F(Race, ScreenSpendsSamplesOnlyWhereTheyMatter) {
  EXPECT_THAT(screen(timed(2, 0.05), 1), SizeIs(3));
  EXPECT_THAT(screen(timed(1), std::nullopt), SizeIs(6));
  EXPECT_THAT(screen(timed(1, 0.2), 2), SizeIs(12));
}

TEST_F(Race, ScreenKeepsACandidateWhoseFirstSamplesWereDisturbed) {
  auto disturbed = [&](size_t count) {
    return taken++ == 0 ? std::vector{3.0, 3.0, 0.9} : std::vector(count, 0.9);
  };
  EXPECT_GT(screen(disturbed, 1).size(), 3U);
}

TEST_F(Race, FinalistsAreTheCloseOnes) {
  EXPECT_EQ(finalistCount({}), 0U);
  EXPECT_EQ(finalistCount({1, 1.05, 1.5}), 2U);
  EXPECT_EQ(finalistCount(std::vector(100, 1.0)), 12U);
}

TEST_F(Race, QuietFinalsEndAtOnce) {
  Finals finals = runFinals({timed(1.02), timed(1), timed(1)}, std::nullopt);
  EXPECT_EQ(finals.winner, 1U);
  EXPECT_THAT(finals.samples, AllOf(SizeIs(3), Each(SizeIs(9))));
}

TEST_F(Race, NoisyFinalsDropLosersAndKeepToTheirBudget) {
  Finals finals = runFinals(
      {timed(1.5, 0.05), timed(1.03, 0.05), timed(1, 0.05)}, std::nullopt);
  EXPECT_EQ(finals.winner, 2U);
  EXPECT_THAT(finals.samples[0], SizeIs(9));
  EXPECT_GT(finals.samples[1].size(), 9U);
  taken = 0;
  runFinals(std::vector(12, timed(1, 0.2)), 0);
  EXPECT_THAT(taken, testing::AllOf(testing::Gt(300U), testing::Le(750U)));
}

TEST_F(Race, SlowKernelsGetShortFinals) {
  Finals finals = runFinals(std::vector(4, timed(5e6, 0.2)), std::nullopt);
  EXPECT_THAT(finals.samples, AllOf(SizeIs(4), Each(SizeIs(9))));
}

TEST_F(Race, DriftNeitherPicksTheWinnerNorHidesIt) {
  drift = 0.004;
  EXPECT_EQ(runFinals({timed(1.03), timed(1)}, 0).winner, 1U);
  EXPECT_LT(taken, 100U);
}

TEST_F(Race, TheHolderLosesOnlyToAClearlyFasterConfig) {
  EXPECT_EQ(runFinals({timed(0.998), timed(1)}, 1).winner, 1U);
  EXPECT_EQ(runFinals({timed(0.98), timed(1)}, 1).winner, 0U);
  int kept = 0;
  int replaced = 0;
  for (int race = 0; race < 50; ++race) {
    kept += int(runFinals({timed(1, 0.05), timed(1, 0.05)}, 1).winner == 1);
    replaced +=
        int(runFinals({timed(0.95, 0.05), timed(1, 0.05)}, 1).winner == 0);
  }
  EXPECT_GE(kept, 46);
  EXPECT_GE(replaced, 48);
}

} // namespace
} // namespace xetune
