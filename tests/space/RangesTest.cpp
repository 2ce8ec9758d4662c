#include "space/Ranges.h"
#include "space/Error.h"
#include "space/Family.h"
#include "space/RangeModel.h"

#include <gmock/gmock.h>

namespace xetune {

using testing::HasSubstr;
using testing::ThrowsMessage;

static Problem matmulOf(const Value &m, const Value &n = 256) {
  return canonical(
      {.kernel = "matmul", .keys = {{"m", m}, {"n", n}, {"k", 512}}});
}

TEST(Ranges, AreWrittenAsTheyAreRead) {
  Problem rows = canonical(
      {.kernel = "softmax",
       .keys = {{"shape", Strings{"2", " 1 .. 9", "64"}}, {"at.shape1", 5}}});
  EXPECT_EQ(describe(rows), "softmax shape=2x1..9x64 f16 at shape1=5");
  EXPECT_EQ(canonical({.kernel = rows.kernel, .keys = writtenKeys(rows)}),
            rows);
  EXPECT_EQ(withFixedSizes(rows).get<Shape>("shape"), (Shape{2, 5, 64}));
  EXPECT_EQ(matmulOf("7..7"), matmulOf(7));
}

TEST(Ranges, ThatCannotBeRightNameTheirKey) {
  for (const char *text :
       {"0..8", "9..8", "1..", "1...8", "1..2..3", "1..99999999"})
    EXPECT_THAT([&] { matmulOf(text); },
                ThrowsMessage<InputError>(HasSubstr("'m' is")));
  EXPECT_THAT([] { matmulOf(8, "1..8"); },
              ThrowsMessage<InputError>(HasSubstr("'n' cannot be a range")));
  EXPECT_THROW(pinnedAt(matmulOf("2..8"), 1), InputError);
}

TEST(Ranges, HoldTheProblemsWithinThemAlone) {
  Problem range = matmulOf("2..8");
  EXPECT_EQ(pinnedLike(range, matmulOf(2)), pinnedAt(range, 2));
  EXPECT_FALSE(pinnedLike(range, matmulOf(9)));
  EXPECT_FALSE(pinnedLike(range, matmulOf(4, 128)));
}

TEST(RangeModel, CoversEachSizeOnceWithFewKernels) {
  const Target &target = findTarget("b580");
  for (size_t count : {1, 3, 8}) {
    DispatchTable table =
        defaultTable(*bindKernel(matmulOf("3..1000"), target), count);
    EXPECT_LE(configsOf(table).size(), count);
    int64_t next = 3;
    for (const DispatchEntry &entry : table) {
      EXPECT_EQ(std::exchange(next, entry.to + 1), entry.from);
      EXPECT_LE(entry.from, entry.to);
    }
    EXPECT_EQ(next, 1001);
  }
}

TEST(RangeModel, FavoursTheSizesThatAreWeighted) {
  auto timeAt = [](int64_t size, int64_t weighted) {
    RangeModel model(matmulOf("1..4096", 4096), findTarget("b580"),
                     {{.from = weighted, .to = weighted, .weight = 1}});
    return model.at(size).estimate(model.plan(1).points.front()).timeUs;
  };
  EXPECT_LT(timeAt(1, 1), timeAt(1, 4096));
  EXPECT_LT(timeAt(4096, 4096), timeAt(4096, 1));
}

} // namespace xetune
