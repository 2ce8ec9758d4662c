#include "tuner/loop/Schedule.h"

#include <gtest/gtest.h>

namespace xetune {

TEST(Schedule, TimeGoesWhereItSavesMost) {
  double usual = expectedGainRate(
      {.weight = 1, .bestUs = 100, .trials = 10, .seconds = 10});
  EXPECT_DOUBLE_EQ(expectedGainRate({32, 100, 10, 10, 0}), 32 * usual);
  EXPECT_GT(expectedGainRate({1, 1000, 10, 10, 0}), usual);
  EXPECT_GT(expectedGainRate({1, 100, 10, 10, 0.2}), usual);
  EXPECT_LT(expectedGainRate({1, 100, 10, 50, 0}), usual);
  EXPECT_LT(expectedGainRate({1, 100, 40, 40, 0}), usual);
}

} // namespace xetune
