#include "space/Error.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

namespace xetune {

using testing::ElementsAre;
using testing::Pair;

TEST(Target, BuiltInOnesHaveTheirPublishedFigures) {
  EXPECT_EQ(builtInTargets().size(), 16U);
  EXPECT_NEAR(findTarget("B580").peakOps(2), 116.7e12, 0.1e12);
  EXPECT_NEAR(findTarget("max1550").peakOps(2), 419.4e12, 0.1e12);
  EXPECT_EQ(findTarget("b70").oclocDevice, "bmg-g31");
  EXPECT_THAT(findTarget("b580").pciIds, ElementsAre(0xE20B, 0xE209));
}

/// The expected values are `eu_thread_count` in what ocloc 26.27 compiles.
TEST(Target, EachRegisterModeHasTheCompilersThreads) {
  auto threads = [](const char *name) {
    const Architecture &architecture = findTarget(name).architecture;
    std::vector<int64_t> all;
    for (int32_t grf : architecture.registerModes)
      all.push_back(architecture.threadsPerEngine(grf));
    return all;
  };
  EXPECT_THAT(threads("b580"), ElementsAre(8, 4));
  EXPECT_THAT(threads("ptl"), ElementsAre(10, 10, 10, 8, 6, 5, 4));
  EXPECT_THAT(threads("cri"), ElementsAre(8, 8, 8, 8, 6, 5, 4, 4));
  EXPECT_THAT(threads("nvl-p"), ElementsAre(10, 10, 10, 8, 6, 5, 4, 3, 2, 2));
}

TEST(Target, OffersTheModesThatGainThreadsAndAcceptsAll) {
  auto offered = [](const char *name) {
    auto kernel = onTarget(gemm(64, 64, 64), name);
    std::vector<int32_t> modes = kernel->knobs[kernel->knobIndex("grf")].values(
        defaultConfig(*kernel), Reach::Usual);
    std::ranges::sort(modes);
    return modes;
  };
  EXPECT_THAT(offered("ptl"), ElementsAre(96, 128, 160, 192, 256));
  EXPECT_THAT(offered("cri"), ElementsAre(128, 160, 192, 512));
  auto kernel = onTarget(gemm(64, 64, 64), "cri");
  for (int64_t grf : kernel->target.architecture.registerModes)
    EXPECT_TRUE(explain(*kernel, {{"grf", grf}}).reasons.empty()) << grf;
  EXPECT_FALSE(explain(*kernel, {{"grf", 320}}).reasons.empty());
}

TEST(Target, ALongRowIsNotOfferedASmallMode) {
  auto kernel =
      onTarget(canonical({"softmax", {{"shape", Shape{4096, 4096}}}}), "ptl");
  auto modeFor = [&](int64_t columns) {
    return kernel
        ->toConfig(defaultConfig(
            *kernel, buildSpace(*kernel, {.narrowing = {{"sg_0", {1}},
                                                        {"sg_1", {columns}}}})))
        .at("grf");
  };
  EXPECT_EQ(modeFor(512), 96);
  EXPECT_EQ(modeFor(1024), 128);
}

TEST(Target, AnUnknownFigureMakesItGuessed) {
  TargetFields fields = builtInTargetFields("b70");
  EXPECT_FALSE(makeTarget(fields).isGuessed);
  fields["memory_gb_per_s"] = kUnknownFigure;
  EXPECT_TRUE(makeTarget(fields).isGuessed);
  fields["slm_kb"] = kUnknownFigure;
  EXPECT_THROW(makeTarget(fields), InputError);
}

TEST(Target, ANewDieGetsOnlyWhatItsWholeArchitectureHas) {
  TargetFields fields = nearestTargetFields(35);
  EXPECT_THAT(fields, testing::Contains(Pair("dpas_ops_per_clock", "unknown")));
  Architecture nearest = makeTarget(fields).architecture;
  for (const char *name : {"cri", "nvl-p"}) {
    const Architecture &known = findTarget(name).architecture;
    EXPECT_EQ(nearest.name, known.name);
    EXPECT_LE(nearest.slmKb, known.slmKb);
    EXPECT_TRUE(
        std::ranges::includes(known.registerModes, nearest.registerModes));
    EXPECT_LE(nearest.maxSubgroups(512), known.maxSubgroups(512));
  }
}

} // namespace xetune
