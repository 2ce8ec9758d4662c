#include "space/Error.h"
#include "space/SpaceBuilder.h"
#include "space/Text.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

namespace xetune {
using namespace testing;
using namespace std::string_literals;

static Problem relu(const Shape &shape, const std::string &type = "f16") {
  return canonical(
      {"elementwise", {{"op", "relu"s}, {"shape", shape}, {"dtype", type}}});
}

static Problem rowsOf(int64_t columns, const std::string &type) {
  return canonical(
      {"gather",
       {{"rows", 5000}, {"cols", columns}, {"count", 100}, {"dtype", type}}});
}

static Problem joined(const Shapes &inputs, int64_t axis) {
  return canonical({"concat", {{"inputs", inputs}, {"axis", axis}}});
}

static Problem tiled(const char *kernel, const Shape &shape, const Shape &dims,
                     const Shape &tiles,
                     std::map<std::string, Value> keys = {}) {
  keys.insert(
      {{"shape", shape}, {"inner_dims_pos", dims}, {"inner_tiles", tiles}});
  return canonical({kernel, keys});
}

/// Empty for a config that is legal, or can be completed to be.
static std::string reasons(const Problem &problem, const Config &config) {
  std::string all;
  for (const Violation &reason : explain(*onTarget(problem), config).reasons)
    all += cat("[", reason.rule, "] ", reason.message, "\n");
  return all;
}

TEST(Tiled, AMessageHasTwoDimensions) {
  Problem problem = relu({8, 64, 64});
  EXPECT_EQ(reasons(problem, {{"inst_0", 1}, {"inst_1", 32}, {"inst_2", 16}}),
            "");
  EXPECT_THAT(reasons(problem, {{"inst_0", 8}, {"inst_1", 32}, {"inst_2", 16}}),
              HasSubstr("[instruction-rank] inst_0 = 8"));
}

TEST(Tiled, EachLevelDividesTheOneAbove) {
  Problem problem = relu({4, 4, 4, 64, 64});
  EXPECT_THAT(reasons(problem, {{"wg_1", 4}, {"sg_1", 3}}),
              HasSubstr("[subgroup-tile]"));
  EXPECT_THAT(reasons(problem, {{"sg_4", 24}, {"inst_4", 16}}),
              HasSubstr("[instruction-tile]"));
  EXPECT_THAT(reasons(problem, {{"inst_4", 6}, {"chunk", 4}}),
              HasSubstr("[lane-tile]"));
  EXPECT_THAT(reasons(problem, {{"inst_3", 4}, {"inst_4", 16}, {"chunk", 2}}),
              HasSubstr("[lane-count]"));
  EXPECT_EQ(reasons(problem, {{"wg_0", 2}, {"sg_0", 1}, {"wg_3", 24}}), "");
}

TEST(Tiled, RefusesTilesThatTakeMinutesToCompile) {
  Problem problem = relu({512, 512});
  EXPECT_THAT(reasons(problem, {{"sg_0", 256}, {"sg_1", 128}}),
              HasSubstr("at most 16384 elements"));
  EXPECT_THAT(
      reasons(problem,
              {{"sg_0", 64}, {"sg_1", 64}, {"inst_0", 1}, {"inst_1", 4}}),
      HasSubstr("1024 instruction tiles"));
}

TEST(Tiled, ChunksStayInsideTheHardwaresLimits) {
  auto legal = [](const Problem &problem) {
    Shape chunks;
    for (int64_t chunk = 0; chunk <= 64; ++chunk)
      if (reasons(problem, {{"chunk", chunk}}).empty())
        chunks.push_back(chunk);
    return chunks;
  };
  EXPECT_THAT(legal(rowsOf(960, "f32")), ElementsAre(1, 2, 3, 4, 8));
  EXPECT_THAT(legal(rowsOf(960, "f16")), ElementsAre(1, 2, 4, 8, 16));
  EXPECT_THAT(legal(rowsOf(960, "i8")), ElementsAre(1, 4, 8, 16, 32));
  EXPECT_THAT(legal(rowsOf(100, "f16")), ElementsAre(1, 2, 4));
  EXPECT_THAT(reasons(rowsOf(960, "f32"), {{"chunk", 16}}),
              HasSubstr("1024 bytes"));
}

TEST(Tiled, ATileMustFitEachInputOfAConcat) {
  Problem problem = joined({{2, 4}, {2, 4}}, 0);
  Config square = {{"wg_0", 4}, {"wg_1", 4}};
  EXPECT_THAT(reasons(problem, square),
              HasSubstr("X1, which covers only rows 2 to 3"));
  auto kernel = onTarget(problem);
  EXPECT_THAT(
      kernel->toConfig(nearestLegal(*kernel, kernel->toPoint(square)).value()),
      IsSupersetOf({Pair("wg_0", 2), Pair("wg_1", 4), Pair("per_input", 0)}));
  EXPECT_EQ(reasons(joined({{4, 4}, {3, 4}}, 0), square), "");
}

TEST(Tiled, AnOddInputDoesNotForceTinyTiles) {
  auto kernel = onTarget(joined({{4096, 1}, {4096, 4096}}, -1));
  Config best = kernel->toConfig(defaultConfig(*kernel));
  EXPECT_EQ(best["per_input"], 1);
  EXPECT_GE(best["wg_1"], 16);
}

TEST(Tiled, BlocksNeedASurfaceInEveryOperand) {
  Config blocks = {{"chunk", 0}};
  EXPECT_THAT(reasons(relu({64, 36}), blocks), HasSubstr("the pitch"));
  EXPECT_THAT(reasons(relu({2, 3, 40}), blocks), HasSubstr("the base address"));
  EXPECT_THAT(reasons(tiled("pack", {64, 64}, {1, 0}, {32, 32}), blocks),
              HasSubstr("not neighbours"));
  EXPECT_THAT(reasons(tiled("pack", {64, 64}, {0, 1}, {8, 32},
                            {{"dynamic_tiles", true}}),
                      blocks),
              HasSubstr("only at run time"));
  Problem unpack = tiled("unpack", {64, 64}, {0, 1}, {8, 32});
  EXPECT_EQ(reasons(unpack, blocks), "");
  EXPECT_THAT(reasons(unpack, {{"chunk", 0}, {"sg_0", 16}}),
              HasSubstr("[block-inner-tile]"));
  EXPECT_EQ(reasons(unpack, {{"wg_0", 12}, {"sg_0", 12}}), "");
}

TEST(Tiled, UnpackIsOfferedPerfectAndImperfectTiles) {
  auto kernel = onTarget(tiled("unpack", {960, 960}, {0, 1}, {24, 96}));
  EXPECT_THAT(kernel->knobs[kernel->knobIndex("wg_0")].values({}, Reach::Usual),
              IsSupersetOf({24, 32, 48}));
}

TEST(Tiled, EqualProblemsHaveOneSpelling) {
  EXPECT_EQ(joined({{2, 4}, {2, 3}}, -1), joined({{2, 4}, {2, 3}}, 1));
  EXPECT_EQ(
      tiled("pack", {9, 9}, {-1}, {4}, {{"outer_dims_perm", Shape{0, 1}}}),
      tiled("pack", {9, 9}, {1}, {4}));
}

TEST(Tiled, RefusesKeysThatDoNotGoTogether) {
  auto says = [](const char *text) {
    return ThrowsMessage<InputError>(HasSubstr(text));
  };
  EXPECT_THAT([] { joined({{2, 4}, {2, 5}}, 0); }, says("X1 is 2x5"));
  EXPECT_THAT([] { joined({{2, 4}, {2}}, 1); }, says("X1 is 2 and"));
  EXPECT_THAT([] { joined({{2, 4}}, 2); }, says("names axis 2"));
  EXPECT_THAT([] { joined(Shapes(65, {1}), 0); }, says("1 to 64"));
  EXPECT_THAT([] { joined({{kMaxSize}, {1}}, 0); }, says("add up to"));
  EXPECT_THAT([] { tiled("pack", {9, 9}, {0, -2}, {2, 2}); }, says("twice"));
  EXPECT_THAT([] { tiled("pack", {9, 9}, {0}, {2, 2}); }, says("one for each"));
  EXPECT_THAT([] { tiled("pack", {9, 9}, {0, 1}, {kMaxSize, kMaxSize}); },
              says("past the limit"));
  EXPECT_THAT(
      [] {
        tiled("unpack", {9, 9}, {0}, {2}, {{"outer_dims_perm", Shape{1}}});
      },
      says("each of the 2 axes"));
}

TEST(Tiled, AGatherNeedNotReadAllOfItsTable) {
  EXPECT_NEAR(onTarget(rowsOf(64, "f32"))->bytesRead(), 100 * (256 + 4), 300);
}

TEST(Tiled, EveryProblemHasALegalConfigInASmallSpace) {
  for (const Problem &problem :
       {relu({1}), relu({kMaxSize}), relu({kMaxSize, 511, 1, 1}),
        relu(Shape(8, 3)), relu(Shape(8, 17)), relu({1, 1, 1}), rowsOf(1, "i8"),
        rowsOf(1000003, "f16"), joined(Shapes(64, {7, 13}), 1),
        joined(Shapes(64, {512, 512}), 0),
        joined({{kMaxSize, 128, 1}, {kMaxSize, 128, 2}}, 2),
        joined({{1}, {kMaxSize - 1}}, 0), tiled("pack", {3}, {0}, {1000}),
        tiled("pack", {99, 99, 99, 99}, {3, 2, 1, 0}, {1, 7, 1, 1}),
        tiled("unpack", {kMaxSize, 3}, {0}, {7}, {{"dynamic_tiles", true}})}) {
    SCOPED_TRACE(describe(problem));
    auto kernel = onTarget(problem);
    ASSERT_THAT(buildSpace(*kernel).space.size(), AllOf(Gt(0U), Lt(100'000U)));
    EXPECT_THAT(kernel->violations(defaultConfig(*kernel)), IsEmpty());
  }
}

} // namespace xetune
