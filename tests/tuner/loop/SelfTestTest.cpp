#include "tuner/loop/SelfTest.h"
#include "space/Explain.h"

#include <gtest/gtest.h>

namespace xetune {

TEST(SelfTest, EveryFamilyHasAProblemThatKeepsAGpuBusy) {
  const Target &target = findTarget("b580");
  for (const std::string &family : selfTestFamilies()) {
    auto kernel = bindKernel(selfTestProblem(family, true), target);
    EXPECT_TRUE(kernel->violations(defaultConfig(*kernel)).empty()) << family;
    EXPECT_GT(peakTimeUs(*kernel, defaultConfig(*kernel)), 20 * target.launchUs)
        << family;
  }
}

TEST(SelfTest, ThePeakIsTheTargets) {
  const Target &target = findTarget("b580");
  auto kernel = bindKernel(selfTestProblem("matmul", true), target);
  // 2 x 4096^3 operations at 116.7 TFLOPS.
  EXPECT_NEAR(peakTimeUs(*kernel, defaultConfig(*kernel)), 1177, 2);
}

} // namespace xetune
