#include "tests/Support.h"

#include <gmock/gmock.h>

namespace xetune {

static Estimate estimateOf(const Problem &problem, const Config &config) {
  auto kernel = onTarget(problem);
  return kernel->estimate(completed(*kernel, config));
}

TEST(CostModel, NamesTheBottleneck) {
  EXPECT_EQ(estimateOf(gemm(4096, 4096, 4096), {}).bottleneck(), "dpas");
  EXPECT_EQ(estimateOf(gemm(1, 8192, 8192), {}).bottleneck(), "memory");
  EXPECT_EQ(estimateOf(gemm(32, 32, 32), {}).bottleneck(), "launch");
}

TEST(CostModel, NeverBeatsTheRoofline) {
  for (const Target &target : builtInTargets())
    for (int64_t m : {1, 100, 4096}) {
      auto kernel = bindKernel(gemm(m, 4096, 4096), target);
      double seconds = kernel->estimate(defaultConfig(*kernel)).timeUs / 1e6;
      EXPECT_GT(seconds, kernel->operations() / target.peakOps(2));
      EXPECT_GT(seconds, 4096 * 4096 * 2 / (target.memoryGbPerS * 1e9));
    }
}

TEST(CostModel, RanksDownWhatWastesTheHardware) {
  Problem large = gemm(4096, 4096, 4096);
  double best = estimateOf(large, classicTiles()).timeUs;
  for (const Config &worse :
       {Config{{"prefetch_a_nb", 0}, {"prefetch_b_nb", 0}},
        Config{{"grf", 128}},
        Config{{"load_a_m", 8}, {"load_b_n", 16}, {"load_b_k", 16}},
        Config{{"dpas_m", 2}}})
    EXPECT_GT(estimateOf(large, classicTiles(worse)).timeUs, 1.02 * best)
        << describe(worse);
  // One more row of tiles, nearly all of it padding.
  EXPECT_GT(estimateOf(gemm(4097, 4096, 4096), classicTiles()).timeUs,
            1.04 * best);
}

TEST(CostModel, PricesTheRegistersThatLoadsFill) {
  // Both have three loads for 16 dpas. The narrow one's bring a quarter more.
  auto issueOf = [](int64_t rows, int64_t columns) {
    return estimateOf(gemm(4096, 4096, 4096), {{"wg_m", 128},
                                               {"wg_n", 128},
                                               {"sg_m", rows},
                                               {"sg_n", columns},
                                               {"k_tile", 32},
                                               {"load_a_m", 32},
                                               {"load_a_k", 32},
                                               {"load_b_k", 32},
                                               {"load_b_n", 16},
                                               {"prefetch_a_nb", 0},
                                               {"prefetch_b_nb", 0}})
        .issueUs;
  };
  EXPECT_GT(issueOf(64, 16), 1.1 * issueOf(32, 32));
}

TEST(CostModel, SharesDecodingOnlyAmongManyRows) {
  auto sharesAt = [](int64_t m) {
    auto kernel = onTarget(canonical({"scaled_matmul",
                                      {{"m", m},
                                       {"n", 4096},
                                       {"k", 4096},
                                       {"weights", std::string("int4")}}}));
    return kernel->toConfig(defaultConfig(*kernel)).at("shared_decode");
  };
  EXPECT_EQ(sharesAt(32), 0);
  EXPECT_EQ(sharesAt(2048), 1);
}

TEST(CostModel, PricesSpillsBeforeCompiling) {
  Problem large = gemm(4096, 4096, 4096);
  double best = estimateOf(large, classicTiles()).timeUs;
  // The accumulators alone take every register.
  Estimate spilling = estimateOf(large, classicTiles({{"sg_m", 64}}));
  EXPECT_EQ(spilling.bottleneck(), "spill");
  EXPECT_GT(spilling.timeUs, 4 * best);
}

TEST(CostModel, ReadsAnOperandAgainAsItOutgrowsTheCache) {
  auto readsOfB = [](int64_t k) {
    // Each of the 16 waves reads all of B, and little else.
    Estimate estimate = estimateOf(gemm(4096, 5120, k), classicTiles());
    const Target &gpu = findTarget("b580");
    double bytes =
        estimate.memoryUs * gpu.memoryGbPerS * gpu.memoryEfficiency * 1e3;
    return (bytes - 4096.0 * double(5120L * 4 + 2 * k)) / double(5120 * k * 2);
  };
  // B is a seventh of L2, then as large, and then five times as large.
  EXPECT_LT(readsOfB(256), 2);
  EXPECT_THAT(readsOfB(1760), testing::AllOf(testing::Gt(6), testing::Lt(15)));
  EXPECT_GT(readsOfB(8800), 15);
}

TEST(CostModel, SplitsKWhenTheOutputIsSmall) {
  auto kernel = onTarget(gemm(64, 64, 1 << 18));
  EXPECT_GT(kernel->toConfig(defaultConfig(*kernel)).at("split_k"), 1);
}

TEST(CostModel, BelievesTheBinaryOverItsOwnGuess) {
  auto kernel = onTarget(gemm(4096, 4096, 4096));
  Point point = completed(*kernel, classicTiles());
  BinaryInfo clean{
      .counts = {
          {.instructions = 47, .dpas = 32, .loads = 3, .prefetches = 2}}};
  BinaryInfo twice = clean;
  twice.counts[0] += clean.counts[0];
  BinaryInfo longer = clean;
  longer.counts[0].instructions += 90;
  BinaryInfo spilling = clean;
  spilling.spillBytes = 1024;
  spilling.counts[0].instructions += spilling.counts[0].spills = 8;
  double time = kernel->estimate(point, &clean).timeUs;
  EXPECT_DOUBLE_EQ(kernel->estimate(point, &twice).timeUs, time);
  EXPECT_GT(kernel->estimate(point, &longer).timeUs, 1.05 * time);
  EXPECT_GT(kernel->estimate(point, &spilling).timeUs, 1.05 * time);
}

} // namespace xetune
