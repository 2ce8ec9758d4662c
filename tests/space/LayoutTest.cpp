#include "space/Layout.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace xetune {
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

TEST(Layout, PrintsAsMlirDoes) {
  EXPECT_EQ(toString(Layout{{8, 4}, {32, 64}, {8, 16}, {}, {}, {0, 1}}),
            "#xegpu.layout<sg_layout = [8, 4], sg_data = [32, 64], inst_data = "
            "[8, 16], order = [0, 1]>");
}

TEST(Layout, NamesTheLevelThatDoesNotDivide) {
  EXPECT_FALSE(
      whyNotDistributable({4, 64, 32}, {{4, 2, 2}, {1, 16, 32}, {1, 8, 16}}));
  EXPECT_THAT(whyNotDistributable({48}, {{2}, {16}}),
              Optional(HasSubstr("32 neither divides nor replicates 48")));
  EXPECT_THAT(whyNotDistributable({48}, {{2}, {24}, {16}}),
              Optional(HasSubstr("inst_data 16")));
  EXPECT_THAT(whyNotDistributable({48}, {{2}, {24}, {24}, {16}, {1}}),
              Optional(HasSubstr("lane_layout x lane_data = 16")));
  EXPECT_THAT(whyNotDistributable({48, 2}, {{2}}), Optional(HasSubstr("rank")));
}

TEST(Layout, DealsRoundRobinAndReplicates) {
  Layout layout{{2, 2}, {8, 32}};
  EXPECT_THAT(subgroupTiles({32, 32}, layout, 3),
              ElementsAre(Shape{8, 0}, Shape{24, 0}));
  EXPECT_THAT(subgroupTiles({16, 64}, layout, 1), ElementsAre(Shape{0, 32}));
  layout.order = {0, 1};
  EXPECT_THAT(subgroupTiles({16, 64}, layout, 1), ElementsAre(Shape{8, 0}));
}

RC_GTEST_PROP(Layout, SubgroupsCoverEveryTileEquallyOften, ()) {
  Shape shape;
  Layout layout;
  int64_t tiles = 1;
  for (int rank = *rc::gen::inRange(1, 5); rank > 0; --rank) {
    layout.sgLayout.push_back(*rc::gen::element(1, 2, 3, 4));
    layout.sgData.push_back(*rc::gen::element(1, 8, 24));
    int64_t count = *rc::gen::element(1, 2, 4, 6);
    shape.push_back(count * layout.sgData.back());
    tiles *= count;
  }
  if (whyNotDistributable(shape, layout))
    return;
  std::map<Shape, int> owners;
  for (int64_t id = 0; id < product(layout.sgLayout); ++id)
    for (const Shape &origin : subgroupTiles(shape, layout, id))
      ++owners[origin];
  RC_ASSERT(std::ssize(owners) == tiles);
  for (const auto &entry : owners)
    RC_ASSERT(entry.second == owners.begin()->second);
}

} // namespace xetune
