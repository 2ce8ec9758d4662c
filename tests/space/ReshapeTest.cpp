#include "space/Reshape.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <set>

namespace xetune {
using testing::HasSubstr;

TEST(Reshape, ExpandsAReplicatedDimensionWhole) {
  Layout flat{{2, 2}, {8, 64}};
  Layout split{{2, 2, 1}, {8, 8, 8}};
  EXPECT_EQ(expand(flat, {{16}, {8, 8}}), split);
  EXPECT_EQ(collapse(split, {{16}, {8, 8}}), flat);
}

TEST(Reshape, CapsADividedDimensionByEachSubgroupsShare) {
  EXPECT_EQ(expand({{4}, {16}, {16}}, {{2, 32}}),
            (Layout{{2, 2}, {1, 16}, {1, 16}}));
  EXPECT_EQ(expand({{2}, {8}}, {{8, 8}}), (Layout{{2, 1}, {1, 8}}));
}

TEST(Reshape, RefusesToMoveAnElement) {
  std::string why;
  // Subgroup 0 holds the left half of each row, which is not a run of the
  // whole.
  EXPECT_FALSE(collapse({{1, 2}, {8, 4}}, {{8, 8}}, &why));
  EXPECT_THAT(why, HasSubstr("subgroup 0 holds index 4"));
  EXPECT_FALSE(expand({{2}, {12}}, {{3, 8}}));
}

TEST(Reshape, ExpandDoesNotUndoCollapse) {
  Layout columns{{1, 2}, {8, 8}};
  std::optional<Layout> flat = collapse(columns, {{8, 8}});
  ASSERT_TRUE(flat);
  EXPECT_EQ(expand(flat.value_or(Layout()), {{8, 8}}),
            (Layout{{2, 1}, {8, 8}}));
}

TEST(Reshape, AScaleStaysWithItsBlock) {
  EXPECT_EQ(onePerRun({{8, 4}, {128, 64}, {64, 16}}, {128, 256}, 0, 32),
            (Layout{{8, 4}, {4, 64}, {2, 16}}));
  // Two subgroups share each block, and so both hold its scale.
  EXPECT_EQ(onePerRun({{2}, {16}}, {32}, 0, 32), (Layout{{2}, {1}}));
}

/// The row-major positions of a subgroup's elements, which no reshape changes.
static std::set<int64_t> elementsOf(const Shape &shape, const Layout &layout,
                                    int64_t id) {
  std::set<int64_t> all;
  for (const Shape &origin : subgroupTiles(shape, layout, id))
    for (int64_t i = 0; i < product(layout.sgData); ++i) {
      int64_t position = 0;
      int64_t rest = i;
      for (size_t dim = 0; dim < shape.size(); rest /= layout.sgData[dim++])
        position =
            position * shape[dim] + origin[dim] + rest % layout.sgData[dim];
      all.insert(position);
    }
  return all;
}

static int64_t divisorOf(int64_t number) {
  Shape all;
  for (int64_t i = 1; i <= number; ++i)
    if (number % i == 0)
      all.push_back(i);
  return *rc::gen::elementOf(all);
}

/// Each dimension is split evenly, dealt round-robin or replicated.
static Layout anyLayout(const Shape &shape) {
  Layout layout;
  for (int64_t extent : shape) {
    int64_t share = *rc::gen::arbitrary<bool>() ? extent : divisorOf(extent);
    int64_t subgroups = share == extent ? *rc::gen::element(1, 2, 3)
                                        : divisorOf(extent / share);
    layout.sgLayout.push_back(subgroups);
    layout.sgData.push_back(share);
    layout.instData.push_back(divisorOf(share));
  }
  if (*rc::gen::arbitrary<bool>())
    for (size_t dim = 0; dim < shape.size(); ++dim)
      layout.order.push_back(int64_t(dim));
  return layout;
}

namespace {
struct Case {
  Case() : split(*rc::gen::element(1, 2)) {
    for (Shape &extents : split) {
      extents.resize(*rc::gen::element(1, 2, 2, 3));
      for (int64_t &extent : extents)
        expanded.push_back(extent = *rc::gen::element(1, 2, 2, 3, 4));
      collapsed.push_back(product(extents));
    }
  }

  void assertSameOwners(const Layout &flat, const Layout &parts) const {
    RC_ASSERT(product(flat.sgLayout) == product(parts.sgLayout));
    for (int64_t id = 0; id < product(flat.sgLayout); ++id)
      RC_ASSERT(elementsOf(collapsed, flat, id) ==
                elementsOf(expanded, parts, id));
  }

  Split split;
  Shape collapsed, expanded;
};
} // namespace

// RapidCheck gives up, and fails, if a precondition is seldom met.
RC_GTEST_PROP(Reshape, CollapseUndoesExpandAndElementsKeepTheirSubgroups, ()) {
  Case c;
  Layout flat = anyLayout(c.collapsed);
  Layout parts = expand(flat, c.split).value_or(Layout());
  RC_PRE(parts != Layout());
  RC_ASSERT(collapse(parts, c.split) == flat);
  c.assertSameOwners(flat, parts);
}

RC_GTEST_PROP(Reshape, CollapsedElementsKeepTheirSubgroups, ()) {
  Case c;
  Layout parts = anyLayout(c.expanded);
  Layout flat = collapse(parts, c.split).value_or(Layout());
  RC_PRE(flat != Layout());
  c.assertSameOwners(flat, parts);
}

RC_GTEST_PROP(Reshape, AReplicatedLayoutAlwaysExpands, ()) {
  Case c;
  Layout flat{{}, c.collapsed};
  for (size_t dim = 0; dim < c.split.size(); ++dim)
    flat.sgLayout.push_back(*rc::gen::element(2, 3, 4, 8));
  Layout parts = expand(flat, c.split).value_or(Layout());
  RC_ASSERT(parts.sgData == c.expanded);
  RC_ASSERT(collapse(parts, c.split) == flat);
  c.assertSameOwners(flat, parts);
}

} // namespace xetune
