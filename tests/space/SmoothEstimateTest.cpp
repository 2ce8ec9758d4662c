// A config's estimate follows its problem's size without jumps.
#include "space/Residency.h"
#include "tests/Support.h"

#include <gtest/gtest.h>

namespace xetune {
namespace {

using namespace std::string_literals;

/// Problems that differ in one size.
struct Series {
  std::function<Problem(int64_t)> at;
  int64_t from, to;
};

} // namespace

/// Each takes some operand from a part of L2 to more than all of it.
static std::vector<Series> allSeries() {
  auto attention = [](int64_t batch, int64_t seq, int64_t keys, bool causal) {
    return canonical({"attention",
                      {{"batch", batch},
                       {"heads", 32},
                       {"kv_heads", 2},
                       {"seq", seq},
                       {"kv_seq", keys},
                       {"head_dim", 128},
                       {"causal", causal}}});
  };
  auto weights = [](const char *family, int64_t m, int64_t n,
                    Problem::Keys keys) {
    keys.insert({{"m", m}, {"n", n}, {"k", 4096}, {"weights", "int4"s}});
    return canonical({family, keys});
  };
  auto rows = [](const char *family, int64_t count, int64_t length) {
    return canonical({family, {{"shape", Shape{count, length}}}});
  };
  return {
      {[](int64_t n) { return gemm(8192, n, 1536, {{"transpose_b", true}}); },
       1024, 16384},
      {[](int64_t m) { return gemm(m, 4096, 4096); }, 256, 16384},
      {[](int64_t k) { return gemm(4096, 4096, k); }, 512, 32768},
      {[](int64_t k) { return gemm(8, 4096, k); }, 1024, 16384},
      {[=](int64_t n) { return weights("scaled_matmul", 2048, n, {}); }, 1024,
       32768},
      {[=](int64_t m) {
         return weights("grouped_matmul", m, 4096, {{"groups", 8}});
       },
       256, 16384},
      {[=](int64_t keys) { return attention(1, 4096, keys, false); }, 1024,
       131072},
      {[=](int64_t seq) { return attention(1, seq, seq, true); }, 1024, 131072},
      {[=](int64_t keys) { return attention(8, 1, keys, true); }, 4096, 131072},
      {[=](int64_t count) { return rows("softmax", count, 32768); }, 32, 4096},
      {[=](int64_t length) { return rows("layernorm", 1024, length); }, 4096,
       131072},
      {[=](int64_t length) { return rows("rmsnorm", 256, length); }, 4096,
       131072}};
}

/// The workgroups of the busiest core. With one more, a new wave has begun.
static double wavesOverCores(const Kernel &kernel, const Point &point,
                             const Estimate &estimate) {
  Config config = kernel.toConfig(point);
  int64_t subgroups = product(kernel.layouts(point).begin()->second.sgLayout) *
                      std::max<int64_t>(1, config["k_slices"]);
  return std::ceil(estimate.waves * workgroupsPerCore(kernel.target,
                                                      config["grf"],
                                                      double(subgroups)) -
                   1e-9);
}

/// A row kernel whose row takes a few turns of its loop is slower by a whole
/// turn once the row needs another.
static int64_t fewTurnsOfRow(const Kernel &kernel, const Point &point) {
  Config config = kernel.toConfig(point);
  if (!config.contains("wg_1"))
    return 0;
  return std::min<int64_t>(
      5, ceilDiv(kernel.problem.get<Shape>("shape").back(), config["wg_1"]));
}

TEST(CostModel, NoEstimateJumpsBetweenNeighbouringSizes) {
  constexpr size_t kConfigs = 8;
  uint64_t seed = 0;
  for (const char *target : {"b70", "ptl", "max1100"})
    for (const Series &series : allSeries()) {
      auto kernel = onTarget(series.at(series.from), target);
      Space space = buildSpace(*kernel).space;
      std::vector<Point> points = sampleLegal(*kernel, space, kConfigs, ++seed);
      ASSERT_FALSE(points.empty());
      points.push_back(bestLegal(*kernel, space, 1).front().point);
      // Sizes grow by about 1%, in multiples that keep block I/O.
      for (int64_t size = series.from; size < series.to;) {
        size = roundUp(size + size / 100 + 1, size < 1024 ? 8 : 16);
        auto next = onTarget(series.at(size), target);
        for (const Point &point : points) {
          Estimate before = kernel->estimate(point);
          Estimate after = next->estimate(point);
          auto [least, most] = std::minmax(before.timeUs, after.timeUs);
          ASSERT_TRUE(most <= 1.25 * least ||
                      wavesOverCores(*kernel, point, before) !=
                          wavesOverCores(*next, point, after) ||
                      fewTurnsOfRow(*kernel, point) !=
                          fewTurnsOfRow(*next, point))
              << before.timeUs << " us becomes " << after.timeUs << " at "
              << describe(next->problem) << " on " << target << " with "
              << describe(next->toConfig(point));
        }
        kernel = std::move(next);
      }
    }
}

} // namespace xetune
