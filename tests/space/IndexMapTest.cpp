#include "space/IndexMap.h"
#include "space/tiled/Tiling.h"

#include <gtest/gtest.h>

namespace xetune {

static void expectFootprint(const IndexMap &map, const Box &tile,
                            const Box &wanted, bool exact) {
  Footprint reached = propagate(map, tile);
  EXPECT_EQ(reached.box.origin, wanted.origin);
  EXPECT_EQ(reached.box.extent, wanted.extent);
  EXPECT_EQ(reached.exact, exact);
}

TEST(IndexMap, TransposesAndBroadcasts) {
  Box tile{{1, 8, 32}, {2, 4, 16}};
  expectFootprint({step::Pick{{2, 0, 1}}}, tile, {{32, 1, 8}, {16, 2, 4}},
                  true);
  expectFootprint({step::Pick{{2}}}, tile, {{32}, {16}}, true);
}

TEST(IndexMap, AnOffsetTileCanOverhangItsOperand) {
  IndexMap second = {step::Shift{0, -2}};
  EXPECT_TRUE(overhangs(propagate(second, {{0, 0}, {4, 4}}).box, {2, 4}, 0));
  expectFootprint(second, {{2, 0}, {2, 4}}, {{0, 0}, {2, 4}}, true);
}

TEST(IndexMap, SplitsAndMergesADimension) {
  IndexMap expand = {step::Split{1, {8}}};
  expectFootprint(expand, {{8, 0}, {8, 64}}, {{8, 0, 0}, {8, 8, 8}}, true);
  expectFootprint(expand, {{8, 12}, {8, 12}}, {{8, 1, 0}, {8, 2, 8}}, false);
  IndexMap collapse = {step::Merge{1, {8}}};
  expectFootprint(collapse, {{8, 2, 0}, {8, 4, 8}}, {{8, 16}, {8, 32}}, true);
  expectFootprint(collapse, {{0, 0, 4}, {8, 2, 4}}, {{0, 4}, {8, 12}}, false);
}

TEST(IndexMap, UnpackReadsWholeInnerTilesOrALargerWindow) {
  IndexMap unpack = Packing{{0, 1}, {{8}, {32}}, {1, 0}}.plainToPacked();
  expectFootprint(unpack, {{16, 64}, {16, 64}}, {{2, 2, 0, 0}, {2, 2, 8, 32}},
                  true);
  expectFootprint(unpack, {{12, 48}, {12, 48}}, {{1, 1, 0, 0}, {2, 2, 8, 32}},
                  false);
}

TEST(IndexMap, ThePaddingOfPackLiesPastItsInput) {
  Packing packing{{1}, {{8}}, {0, 1}};
  ASSERT_EQ(packing.packedSizes({4, 20})[1].value, 3);
  Box reached = propagate(packing.packedToPlain(), {{0, 2, 0}, {4, 1, 8}}).box;
  EXPECT_EQ(reached, (Box{{0, 16}, {4, 8}}));
  EXPECT_TRUE(overhangs(reached, {4, 20}, 1));
}

TEST(IndexMap, NeighboursPartAtInnerTilesAndAtRunTimeSizes) {
  IndexMap unpack = Packing{{1}, {{24}}, {0, 1}}.plainToPacked();
  EXPECT_EQ(stretchAlong(unpack, 1).value().dim, 2U);
  EXPECT_EQ(stretchAlong(unpack, 1).value().period, 24);
  unpack.insert(unpack.begin(), step::Shift{1, 16});
  EXPECT_EQ(stretchAlong(unpack, 1).value().period, 8);
  EXPECT_FALSE(
      stretchAlong(Packing{{1}, {{24, 0}}, {0, 1}}.plainToPacked(), 1));
  EXPECT_FALSE(stretchAlong({step::Indirect{0, 9}}, 0));
}

/// Deals prime factors to a random number of dimensions.
static Shape factored(std::mt19937 &random) {
  Shape shape(1 + random() % 4, 1);
  for (int64_t factor : {2, 2, 2, 3, 3})
    shape[random() % shape.size()] *= factor;
  return shape;
}

TEST(IndexMap, AReshapedTileLiesInItsFootprint) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    Shape from = factored(random);
    Shape to = factored(random);
    Box tile;
    for (int64_t extent : from) {
      tile.origin.push_back(int64_t(random() % extent));
      tile.extent.push_back(1 +
                            int64_t(random() % (extent - tile.origin.back())));
    }
    IndexMap reshape;
    for (size_t dim = 1; dim < from.size(); ++dim)
      reshape.emplace_back(step::Merge{0, {from[dim]}});
    for (size_t dim = to.size() - 1; dim > 0; --dim)
      reshape.emplace_back(step::Split{0, {to[dim]}});
    auto [box, exact] = propagate(reshape, tile);
    ASSERT_EQ(box.origin.size(), to.size());
    forEachTile(tile.extent, Shape(from.size(), 1), [&](const Shape &offset) {
      int64_t flat = 0;
      for (size_t dim = 0; dim < from.size(); ++dim)
        flat = flat * from[dim] + tile.origin[dim] + offset[dim];
      for (size_t dim = to.size(); dim-- > 0; flat /= to[dim]) {
        EXPECT_GE(flat % to[dim], box.origin[dim]);
        EXPECT_LT(flat % to[dim], box.end(dim));
      }
    });
    EXPECT_EQ(exact, product(box.extent) == product(tile.extent));
  }
}

} // namespace xetune
