#include "space/Error.h"
#include "space/Ranking.h"
#include "space/SpaceBuilder.h"
#include "tests/Support.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <set>

namespace xetune {
using testing::HasSubstr;

static std::set<Point> membersOf(const Space &space) {
  std::set<Point> members;
  space.forEach(
      [&](const Point &point) { return members.insert(point).second; });
  return members;
}

static const Narrowing kEveryKnob = {
    {"dpas_m", {4, 8}},        {"sg_m", {12, 32}},
    {"sg_n", {16, 40, 64}},    {"wg_m", {96, 256}},
    {"wg_n", {128}},           {"sg_layout_m", {3, 8}},
    {"sg_layout_n", {2, 8}},   {"k_tile", {16, 32}},
    {"split_k", {1}},          {"k_slices", {1}},
    {"grf", {128, 256}},       {"load_a_m", {4, 32}},
    {"load_a_k", {16, 32}},    {"load_b_n", {16, 32}},
    {"load_b_k", {16}},        {"prefetch_a_nb", {0, 1}},
    {"prefetch_a_m", {8, 24}}, {"prefetch_a_k", {16}},
    {"prefetch_b_nb", {1}},    {"prefetch_b_n", {16}},
    {"prefetch_b_k", {8}},     {"order", {0}},
    {"wg_swizzle", {1}},       {"split_barrier", {0}}};

TEST(Space, HoldsExactlyTheLegalPartOfTheProduct) {
  auto kernel = onTarget(gemm(512, 512, 512));
  std::vector<Point> product(1);
  for (const auto &[knob, values] : kEveryKnob) {
    std::vector<Point> longer;
    for (const Point &point : product)
      for (int64_t value : values)
        longer.emplace_back(point)[kernel->knobIndex(knob)] = int32_t(value);
    product = longer;
  }
  Space space = buildSpace(*kernel, {kEveryKnob}).space;
  std::set<Point> legal;
  for (const Point &point : product) {
    bool isLegal = kernel->violations(point).empty();
    ASSERT_EQ(space.contains(point), isLegal);
    if (isLegal)
      legal.insert(point);
  }
  EXPECT_GT(legal.size(), 100U);
  EXPECT_EQ(space.size(), legal.size());
  EXPECT_EQ(membersOf(space), legal);
}

TEST(Space, ShuffleDrawsEachConfigOnce) {
  auto kernel = onTarget(gemm(512, 512, 512));
  Space space = buildSpace(*kernel, {kEveryKnob}).space;
  Shuffle shuffle(space.size(), 7);
  std::vector<Point> drawn;
  while (auto index = shuffle.next())
    drawn.push_back(space.at(*index));
  EXPECT_EQ(drawn.size(), space.size());
  EXPECT_EQ(std::set(drawn.begin(), drawn.end()), membersOf(space));
}

RC_GTEST_PROP(Space, EveryGemmHasLegalConfigs, ()) {
  auto size = [] {
    return *rc::gen::resize(
        100, rc::gen::inRange<int64_t>(
                 1, 2 << *rc::gen::resize(100, rc::gen::inRange(0, 15))));
  };
  std::string dtype = *rc::gen::element("f16", "bf16", "i8");
  auto kernel = onTarget(gemm(size(), size(), size(),
                              {{"dtype", dtype},
                               {"transpose_a", *rc::gen::arbitrary<bool>()},
                               {"transpose_b", *rc::gen::arbitrary<bool>()}}));
  Space space = buildSpace(*kernel).space;
  RC_ASSERT(space.size() > 0U);
  Shuffle shuffle(space.size(), 1);
  for (int i = 0; i < 20; ++i) {
    Point point = space.at(shuffle.next().value_or(0));
    RC_ASSERT(kernel->violations(point).empty());
    double time = kernel->estimate(point).timeUs;
    RC_ASSERT(std::isfinite(time) && time > 0);
  }
}

TEST(Space, SaysWhichRuleEmptiedIt) {
  auto kernel = onTarget(gemm(512, 512, 512));
  BuiltSpace built = buildSpace(
      *kernel, {{{"sg_layout_m", {8}}, {"sg_layout_n", {8}}, {"grf", {256}}}});
  EXPECT_EQ(built.space.size(), 0U);
  ASSERT_TRUE(built.emptiedBy);
  EXPECT_EQ(built.emptiedBy->rule, "workgroup-size");
  EXPECT_THAT(built.emptiedBy->message, HasSubstr("8 x 8 = 64"));
}

TEST(Space, ReachesBeyondTheUsualValuesWhenAskedTo) {
  auto kernel = onTarget(gemm(8, 512, 512));
  EXPECT_GT(buildSpace(*kernel, {{{"load_a_m", {32}}}}).space.size(), 0U);
  EXPECT_GT(buildSpace(*kernel, {{{"k_tile", {96}}}}).space.size(), 0U);
  EXPECT_GT(
      buildSpace(*kernel, {{{"sg_m", {128}}, {"sg_n", {128}}}}).space.size(),
      0U);
}

TEST(Space, EnclosesAnOddInnerTile) {
  auto kernel = onTarget(
      canonical({"elementwise",
                 {{"op", std::string("relu")}, {"shape", Shape{4, 64, 64}}}}));
  for (const Narrowing &named : std::vector<Narrowing>{{{"sg_0", {3}}},
                                                       {{"sg_1", {5}}},
                                                       {{"sg_2", {80}}},
                                                       {{"inst_1", {7}}}})
    EXPECT_GT(buildSpace(*kernel, {named}).space.size(), 0U)
        << named.begin()->first;
}

TEST(Ranking, SearchFindsWhatListingFinds) {
  auto kernel = onTarget(gemm(2048, 2048, 2048));
  Space space = buildSpace(*kernel, {{{"wg_m", {256}},
                                      {"wg_n", {128}},
                                      {"sg_m", {32}},
                                      {"prefetch_b_nb", {1}},
                                      {"order", {0}},
                                      {"wg_swizzle", {1}},
                                      {"k_tile", {32}}}})
                    .space;
  ASSERT_GT(space.size(), 20'000U);
  std::vector<double> all;
  space.forEach([&](const Point &point) {
    all.push_back(kernel->estimate(point).timeUs);
    return true;
  });
  std::ranges::sort(all);
  std::vector<Ranked> best = bestConfigs(space, modelCost(*kernel), 50);
  ASSERT_EQ(best.size(), 50U);
  EXPECT_TRUE(std::ranges::is_sorted(best, {}, &Ranked::cost));
  EXPECT_NEAR(best.front().cost, all.front(), all.front() * 0.002);
  EXPECT_NEAR(best.back().cost, all[49], all[49] * 0.002);
}

TEST(Space, RefusesMoreConfigsThanItCanCount) {
  Space space(5, 0);
  Space::Block block;
  for (size_t knob = 0; knob < 5; ++knob)
    block.groups.push_back(
        space.addGroup({knob, 1, std::vector<int32_t>(1 << 13)}));
  EXPECT_THROW(space.addBlock(block), InputError);
}

} // namespace xetune
