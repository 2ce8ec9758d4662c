#include "tuner/loop/Prospects.h"
#include "tests/Support.h"

#include <gtest/gtest.h>

namespace xetune {

class ProspectsTest : public testing::Test {
protected:
  double estimate(const Point &point) { return kernel->estimate(point).timeUs; }

  std::unique_ptr<Kernel> kernel = onTarget(gemm(2048, 2048, 2048));
  Point good = completed(*kernel, classicTiles());
  Point poor = completed(
      *kernel, {{"wg_m", 8}, {"wg_n", 16}, {"sg_m", 8}, {"sg_n", 16}});
  Prospects prospects{*kernel};
};

TEST_F(ProspectsTest, AnyConfigCouldWinUntilOneHasPassed) {
  prospects.add(good, std::nullopt, std::nullopt);
  EXPECT_TRUE(prospects.couldWin(poor));
  prospects.add(good, estimate(good), BinaryInfo());
  EXPECT_FALSE(prospects.couldWin(poor));
  EXPECT_FALSE(prospects.couldWin(good));
}

TEST_F(ProspectsTest, AnErrorThatTrialsShareLeavesNothingToGain) {
  prospects.add(good, 1.2 * estimate(good), BinaryInfo());
  EXPECT_TRUE(prospects.couldWin(good));
  prospects.add(poor, 1.2 * estimate(poor), BinaryInfo());
  EXPECT_FALSE(prospects.couldWin(good));
}

TEST_F(ProspectsTest, SpillsAndLuckElsewhereKeepASearchGoing) {
  for (const Point &point : {good, poor})
    prospects.add(point, 1.2 * estimate(point), BinaryInfo{.spillBytes = 64});
  EXPECT_TRUE(prospects.couldWin(good));
  prospects.add(good, estimate(good), BinaryInfo());
  EXPECT_FALSE(prospects.couldWin(good));
  prospects.add(poor, 0.9 * estimate(poor), BinaryInfo());
  EXPECT_TRUE(prospects.couldWin(good));
}

} // namespace xetune
