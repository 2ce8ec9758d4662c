#include "space/matmul/Matmul.h"
#include "space/Error.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

#include <set>

namespace xetune {
using namespace testing;
using namespace std::string_literals;

static Strings brokenRules(const Problem &problem, const Config &config) {
  Strings rules;
  for (const Violation &reason : explain(*onTarget(problem), config).reasons)
    rules.push_back(reason.rule);
  return rules;
}

TEST(Matmul, EachRuleRefusesItsCase) {
  Problem square = gemm(1024, 1024, 1024);
  EXPECT_THAT(brokenRules(square, classicTiles()), IsEmpty());
  for (const auto &[rule, changes] :
       std::vector<std::pair<std::string, Config>>{
           {"range", {{"order", 2}}},
           {"range", {{"sg_m", 0}}},
           {"dpas-rows", {{"dpas_m", 16}}},
           {"dpas-tile", {{"k_tile", 24}}},
           {"subgroup-tile", {{"sg_m", 48}}},
           {"subgroup-layout", {{"sg_layout_m", 3}}},
           {"register-mode", {{"grf", 192}}},
           {"workgroup-size", {{"sg_n", 32}}},
           {"tile-limit", {{"sg_m", 256}, {"sg_n", 256}}},
           {"load-tile", {{"sg_m", 16}, {"sg_n", 128}, {"load_a_m", 32}}},
           {"load-shape", {{"load_b_n", 64}, {"load_b_k", 16}}},
           {"load-feeds-dpas", {{"load_a_m", 4}, {"load_a_k", 32}}},
           {"prefetch-tile", {{"prefetch_a_nb", 1}, {"prefetch_a_m", 24}}},
           {"prefetch-shape",
            {{"prefetch_a_nb", 1},
             {"prefetch_a_m", 64},
             {"prefetch_a_k", 32}}}})
    EXPECT_THAT(brokenRules(square, classicTiles(changes)), ElementsAre(rule));
  EXPECT_THAT(brokenRules(gemm(1024, 1024, 1001), {{"prefetch_a_nb", 1}}),
              ElementsAre("prefetch-surface"));
}

TEST(Matmul, ReportsEveryBrokenRuleAndTheNearestLegalConfig) {
  auto kernel = onTarget(gemm(1024, 1024, 1024));
  Config typed = classicTiles({{"k_tile", 40}, {"sg_n", 32}});
  EXPECT_THAT(brokenRules(kernel->problem, typed),
              UnorderedElementsAre("dpas-tile", "workgroup-size"));
  Point nearest = nearestLegal(*kernel, kernel->toPoint(typed)).value();
  EXPECT_THAT(kernel->violations(nearest), IsEmpty());
  EXPECT_EQ(kernel->toConfig(nearest).at("wg_swizzle"), 1);
  EXPECT_THAT(kernel->toConfig(nearest),
              IsSupersetOf(classicTiles({{"sg_n", 32}})));
}

TEST(Matmul, CompletesOurKnobsWithNeutralValues) {
  auto kernel = onTarget(gemm(4096, 4096, 4096));
  EXPECT_THAT(kernel->toConfig(completed(*kernel, classicTiles())),
              IsSupersetOf(Config{{"grf", 256},
                                  {"dpas_m", 8},
                                  {"sg_layout_m", 8},
                                  {"sg_layout_n", 4},
                                  {"order", 0},
                                  {"wg_swizzle", 1},
                                  {"split_k", 1}}));
}

TEST(Matmul, OnlyTheOperandThatNeedsItIsGathered) {
  Matmul oddK(gemm(64, 64, 1001));
  EXPECT_EQ(oddK.a.path, MatmulOperand::Gather);
  EXPECT_EQ(oddK.b.path, MatmulOperand::Block);
  EXPECT_TRUE(oddK.blockOutput);
  Matmul narrow(gemm(64, 10, 64));
  EXPECT_EQ(narrow.a.path, MatmulOperand::Block);
  EXPECT_EQ(narrow.b.path, MatmulOperand::Gather);
  EXPECT_FALSE(narrow.blockOutput);
  // The second matrix would start 80 bytes in.
  EXPECT_EQ(Matmul(gemm(1, 64, 40)).a.path, MatmulOperand::Block);
  EXPECT_EQ(Matmul(gemm(1, 64, 40, {{"batch", 2}})).a.path,
            MatmulOperand::Gather);
}

TEST(Matmul, PrefetchesCoverTheWholeTile) {
  auto kernel = onTarget(gemm(1024, 1024, 1024));
  Matmul matmul(*kernel);
  for (int64_t rows : {2, 8, 32})
    for (int64_t wg : {32, 96, 256}) {
      Point p = completed(*kernel, classicTiles({{"wg_m", wg},
                                                 {"prefetch_a_nb", 1},
                                                 {"prefetch_a_m", rows},
                                                 {"prefetch_a_k", 16}}));
      PrefetchPlan plan(matmul.a, kKnobsOfA, p);
      std::set<Shape> covered;
      for (int id = 0; id < p[SgLayoutM] * p[SgLayoutN]; ++id)
        for (const Shape &tile : subgroupTiles(plan.shape, plan.layout, id))
          covered.insert(tile);
      EXPECT_EQ(std::ssize(covered), wg / rows * 2);
    }
}

TEST(Problem, HasOneSpelling) {
  EXPECT_EQ(gemm(1, 2, 3), gemm(1, 2, 3,
                                {{"dtype", "Float16"s},
                                 {"out", "FP32"s},
                                 {"batch", 1},
                                 {"transpose_a", false},
                                 {"epilogue", Strings{}}}));
  EXPECT_NE(gemm(1, 2, 3), gemm(1, 2, 3, {{"dtype", "bf16"s}}));
}

TEST(Problem, RefusesWhatCannotBeComputed) {
  auto refusal = [](const char *text) {
    return ThrowsMessage<InputError>(HasSubstr(text));
  };
  EXPECT_THAT([] { gemm(0, 1, 1); }, refusal("'m' must be from 1"));
  EXPECT_THAT([] { gemm(1 << 30, 1 << 30, 1, {{"batch", 1 << 30}}); },
              refusal("past the limit"));
  EXPECT_THAT([] { gemm(1, 1, 1, {{"out", "i32"s}}); },
              refusal("needs 'dtype: i8'"));
  EXPECT_THAT([] { gemm(1, 1, 1, {{"dtype", "f32"s}}); },
              refusal("f16, bf16, i8"));
  EXPECT_THAT([] { gemm(1, 1, 1, {{"epilogue", Strings{"rleu"}}}); },
              refusal("relu"));
}

} // namespace xetune
