#include "space/Strides.h"
#include "space/Error.h"
#include "space/Ranges.h"
#include "space/Traffic.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

namespace xetune {
using namespace testing;
using namespace std::string_literals;

static Problem with(Problem problem, const std::string &tensor, Value strides) {
  problem.keys[stridesKey(tensor)] = std::move(strides);
  return canonical(problem);
}

static Problem rows(Value shape) {
  return {.kernel = "softmax", .keys = {{"shape", std::move(shape)}}};
}

static const Problem kScatter = {
    .kernel = "scatter",
    .keys = {{"rows", 16}, {"heads", 2}, {"cols", 32}, {"count", 4}}};

TEST(Strides, HaveOneSpelling) {
  Problem dense = canonical(rows(Shape{1, 4, 64}));
  EXPECT_EQ(with(dense, "X", Shape{256, 64, 1}), dense);
  EXPECT_EQ(with(dense, "X", Shape{9999, 64, 1}), dense);
  Problem view = with(dense, "X", Shape{0, 128, 1});
  EXPECT_EQ(describe(view), "softmax shape=1x4x64 f16 strides.X=512,128,1");
  EXPECT_EQ(canonical(view), view);
}

TEST(Strides, StayWhereOnlyTheTopOfARangeIsDense) {
  Problem range =
      with(rows(Strings{"2", "1..8", "64"}), "X", Shape{512, 64, 1});
  EXPECT_THAT(stridesIn(range), SizeIs(1));
  EXPECT_TRUE(pinnedLike(range, canonical(rows(Shape{2, 8, 64}))));
  Problem smaller = canonical(rows(Shape{2, 5, 64}));
  EXPECT_FALSE(pinnedLike(range, smaller));
  EXPECT_TRUE(pinnedLike(range, with(smaller, "X", Shape{512, 64, 1})));
}

TEST(Strides, AreRefusedWithTheTensorsName) {
  auto refuses = [](const Problem &problem, const std::string &tensor,
                    const Value &strides, const char *why) {
    EXPECT_THAT([&] { with(problem, tensor, strides); },
                ThrowsMessage<InputError>(
                    AllOf(HasSubstr(" " + tensor), HasSubstr(why))));
  };
  Problem plain = rows(Shape{3, 4, 64});
  refuses(plain, "Q", Shape{512, 128, 1}, "are X, Y");
  refuses(plain, "X", int64_t{128}, "a list of whole numbers");
  refuses(plain, "X", Shape{128, 1}, "one for each axis");
  refuses(plain, "X", Shape{512, -128, 1}, "negative");
  refuses(plain, "X", Shape{512, 128, 2}, "the last must be 1");
  refuses(plain, "Y", Shape{256, 63, 1},
          "axis 1 needs a stride of at least 64");
  refuses(plain, "X", Shape{256, 0, 1}, "at least 64");
  refuses(plain, "Y", Shape{128, 128, 1}, "overlap");
  refuses(plain, "X", Shape{INT64_MAX, 64, 1}, "limit");
  refuses(rows(Strings{"3", "1..8", "64"}), "Y", Shape{256, 64, 1}, "overlap");
  refuses(kScatter, "Y", Shape{32, 512, 1}, "a pool of any size");
  refuses({.kernel = "pack",
           .keys = {{"shape", Shape{8}},
                    {"inner_dims_pos", Shape{0}},
                    {"inner_tiles", Shape{4}},
                    {"dynamic_tiles", true}}},
          "Y", Shape{8, 1}, "dynamic_tiles");
  refuses({.kernel = "conv2d",
           .keys = {{"height", 4},
                    {"width", 4},
                    {"channels", 2},
                    {"filters", 2},
                    {"window", Shape{1, 1}},
                    {"layout", "nchw"s}}},
          "X", Shape{64, 32, 8, 1}, "no gaps");
}

TEST(Strides, DecideWhetherBlocksReachATensor) {
  auto prefetches = [](const Problem &problem) {
    return explain(*onTarget(problem), {{"prefetch_a_nb", 1}}).reasons.empty();
  };
  Problem odd = gemm(32, 32, 100), batch = gemm(32, 32, 64, {{"batch", 2}});
  EXPECT_FALSE(prefetches(odd));
  EXPECT_TRUE(prefetches(with(odd, "A", Shape{128, 1})));
  EXPECT_TRUE(prefetches(with(batch, "A", Shape{4096, 72, 1})));
  EXPECT_FALSE(prefetches(with(batch, "A", Shape{4096, 68, 1})));
  EXPECT_FALSE(prefetches(with(batch, "A", Shape{4104, 72, 1})));
}

TEST(Strides, AddNoTraffic) {
  Problem dense = gemm(32, 32, 64);
  Problem views = with(with(dense, "A", Shape{640, 1}), "C", Shape{640, 1});
  EXPECT_EQ(bytesMoved(*onTarget(views)), bytesMoved(*onTarget(dense)));
  // Four rows of 128 bytes in and out, and their indices.
  EXPECT_EQ(bytesMoved(*onTarget(with(kScatter, "Y", Shape{128, 64, 1}))),
            2 * 4 * 128 + 4 * 4);
}

} // namespace xetune
