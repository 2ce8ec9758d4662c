// The spaces of scaled_matmul, softmax, layernorm and attention.
#include "space/Error.h"
#include "space/SpaceBuilder.h"
#include "tests/Support.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>

namespace xetune {
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

static Problem rows(const char *family, Shape shape,
                    std::string dtype = "f16") {
  return canonical(
      {family, {{"shape", std::move(shape)}, {"dtype", std::move(dtype)}}});
}

static Problem attention(int64_t seq, int64_t headDim, bool causal = false) {
  return canonical({"attention",
                    {{"heads", 8},
                     {"seq", seq},
                     {"head_dim", headDim},
                     {"causal", causal}}});
}

static Problem scaled(int64_t m, int64_t n, int64_t k) {
  return canonical({"scaled_matmul", {{"m", m}, {"n", n}, {"k", k}}});
}

static Strings brokenRules(const Problem &problem, const Config &config) {
  auto kernel = onTarget(problem);
  Strings names;
  for (const Violation &violation : kernel->violations(kernel->toPoint(config)))
    names.push_back(violation.rule);
  return names;
}

TEST(ScaledMatmul, SharedDecodingNeedsEvenPartsAndRoomInSlm) {
  Problem int4 = canonical(
      {"scaled_matmul",
       {{"m", 512}, {"n", 512}, {"k", 512}, {"weights", std::string("int4")}}});
  auto broken = [&](Config changes) {
    changes.insert({{"shared_decode", 1},
                    {"wg_n", 128},
                    {"sg_layout_m", 4},
                    {"sg_layout_n", 4},
                    {"k_tile", 128}});
    return brokenRules(int4, changes);
  };
  EXPECT_THAT(broken({}), ElementsAre());
  EXPECT_THAT(broken({{"k_tile", 64}}), ElementsAre("shared-decode"));
  EXPECT_THAT(broken({{"k_slices", 2}}), ElementsAre("shared-decode"));
  EXPECT_THAT(broken({{"k_tile", 512}}), ElementsAre("slm-size"));
}

RC_GTEST_PROP(Fused, EveryProblemHasALegalConfigWithAnEstimate, ()) {
  auto size = [] {
    return *rc::gen::element<int64_t>(1, 2, 7, 24, 64, 100, 1001, 4096, 50257);
  };
  int64_t first = size();
  int64_t second = size();
  std::vector<Problem> problems = {
      rows("softmax", {first, second}, "f32"),
      rows("layernorm", {first, second}),
      attention(first, std::min<int64_t>(second, 512), size() % 2),
      scaled(std::min<int64_t>(size(), 100), first, second)};
  auto kernel = onTarget(*rc::gen::elementOf(problems));
  Space space = buildSpace(*kernel).space;
  RC_ASSERT(space.size() > 0U);
  double time = kernel->estimate(space.at(space.size() / 2)).timeUs;
  RC_ASSERT(std::isfinite(time) && time > 0);
}

TEST(Fused, RealisticSizesLeaveAChoice) {
  for (const Problem &problem :
       {rows("softmax", {32, 50257}), rows("layernorm", {4096, 768}),
        attention(2048, 64), attention(2048, 128, true), scaled(1, 4096, 4096)})
    EXPECT_GE(buildSpace(*onTarget(problem)).space.size(), 20U)
        << describe(problem);
}

TEST(Fused, RulesNameWhatIsBroken) {
  EXPECT_THAT(brokenRules(rows("softmax", {4, 1024}, "f32"), {{"inst_1", 256}}),
              ElementsAre("chunk-size"));
  EXPECT_THAT(brokenRules(rows("softmax", {4, 1024}), {{"inst_1", 256}}),
              ElementsAre());
  EXPECT_THAT(brokenRules(rows("layernorm", {4, 1002}), {{"inst_1", 64}}),
              ElementsAre("chunk-alignment"));
  EXPECT_THAT(brokenRules(rows("softmax", {4, 1024}), {{"sg_0", 1},
                                                       {"wg_0", 4},
                                                       {"sg_1", 64},
                                                       {"wg_1", 1024},
                                                       {"grf", 256}}),
              ElementsAre("workgroup-size"));
  EXPECT_THAT(brokenRules(attention(64, 80), {{"load_v_n", 32}}),
              ElementsAre("load-tile"));
  EXPECT_THAT(brokenRules(attention(64, 20), {{"prefetch_nb", 1}}),
              ElementsAre("prefetch-surface"));
  EXPECT_THAT(brokenRules(attention(64, 64), {{"share_kv", 1}, {"online", 1}}),
              ElementsAre("share-prefill"));
  EXPECT_THAT(
      brokenRules(attention(64, 128), {{"share_kv", 8}, {"k_tile", 64}}),
      ElementsAre("slm-size"));
  EXPECT_THAT(brokenRules(scaled(64, 64, 64), {{"k_tile", 32}}),
              ElementsAre("packed-depth"));
  EXPECT_THAT(
      brokenRules(scaled(64, 64, 64), {{"load_b_k", 32}, {"load_b_n", 16}}),
      ElementsAre("load-feeds-dpas", "load-shape"));
}

TEST(Fused, SubgroupsAlongMShareTheirScales) {
  auto kernel = onTarget(scaled(1024, 1024, 1024));
  Layout scale =
      kernel
          ->layouts(completed(
              *kernel, classicTiles({{"k_tile", 128}, {"load_b_n", 32}})))
          .at("scale");
  EXPECT_EQ(scale, (Layout{{8, 4}, {4, 64}, {2, 32}}));
  for (int64_t id = 0; id < 32; ++id)
    EXPECT_THAT(subgroupTiles({4, 256}, scale, id),
                ElementsAre(Shape{0, id % 4 * 64}));
}

TEST(Fused, RefusesWhatIsPastALimit) {
  EXPECT_THAT([] { attention(64, 4096); },
              ThrowsMessage<InputError>(HasSubstr("at most 512")));
  EXPECT_THAT([] { rows("softmax", {1 << 20, 1 << 11, 1}); },
              ThrowsMessage<InputError>(HasSubstr("rows")));
  EXPECT_THAT([] { rows("layernorm", Shape(4, 1 << 30)); },
              ThrowsMessage<InputError>(HasSubstr("GiB")));
}

} // namespace xetune
