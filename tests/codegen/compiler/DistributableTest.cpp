// Our distributability against MLIR's. docs/matmul.md explains the differences.
#include "space/Layout.h"

#include "mlir/Dialect/XeGPU/IR/XeGPU.h"

#include <gtest/gtest.h>

#include <random>

namespace xetune {

static bool mlirAccepts(mlir::MLIRContext &context, const Shape &shape,
                        const Layout &l) {
  auto field = [&](const Shape &values) {
    return values.empty() ? nullptr
                          : mlir::DenseI32ArrayAttr::get(
                                &context, llvm::to_vector_of<int32_t>(values));
  };
  return mlir::xegpu::XeGPUDialect::isEvenlyDistributable(
      shape,
      mlir::xegpu::LayoutAttr::get(&context, field(l.sgLayout), field(l.sgData),
                                   field(l.instData), field(l.laneLayout),
                                   field(l.laneData), nullptr));
}

/// Built from the lanes up so that most levels divide, and then disturbed.
static std::pair<Shape, Layout> randomCase(std::mt19937 &random) {
  auto pick = [&](const Shape &values) {
    return values[random() % values.size()];
  };
  auto disturbed = [&](int64_t value) {
    return random() % 24 ? value : pick({1, 3, 8, 20});
  };
  Shape shape;
  Layout l;
  for (int64_t rank = pick({1, 2, 2, 3, 4}); rank > 0; --rank) {
    l.laneLayout.push_back(pick({1, 1, 16}));
    l.laneData.push_back(pick({1, 2}));
    l.instData.push_back(
        disturbed(l.laneLayout.back() * l.laneData.back() * pick({1, 2, 8})));
    l.sgData.push_back(disturbed(l.instData.back() * pick({1, 2, 3})));
    l.sgLayout.push_back(pick({1, 2, 3, 4, 8}));
    int64_t round = l.sgData.back() * l.sgLayout.back();
    shape.push_back(
        disturbed(pick({round, round, round, 2 * round, l.sgData.back()})));
  }
  return {shape, l};
}

TEST(Distributable, AgreesWithMlirButForThreeKnownKinds) {
  mlir::MLIRContext context;
  context.loadDialect<mlir::xegpu::XeGPUDialect>();
  std::mt19937 random(1);
  std::map<std::string, int> kinds;
  for (int i = 0; i < 10'000; ++i) {
    auto [shape, layout] = randomCase(random);
    bool ours = !whyNotDistributable(shape, layout);
    bool theirs = mlirAccepts(context, shape, layout);
    bool replicated = false, dealt = false, uneven = false, overhangs = false;
    for (size_t d = 0; d < shape.size(); ++d) {
      int64_t round = layout.sgLayout[d] * layout.sgData[d];
      replicated |= round > shape[d];
      dealt |= round < shape[d];
      uneven |= shape[d] % layout.sgLayout[d] != 0;
      overhangs |= shape[d] % layout.sgData[d] != 0;
    }
    std::string kind = "unexplained";
    if (ours == theirs)
      kind = ours ? "both accept" : "both refuse";
    else if (ours && replicated && uneven)
      kind = "MLIR refuses a replicated extent that sg_layout does not divide";
    else if (ours && replicated && dealt)
      kind = "MLIR refuses round-robin beside replication";
    else if (theirs && overhangs)
      kind = "MLIR accepts sg_data that overhangs the tile";
    ASSERT_NE(kind, "unexplained")
        << testing::PrintToString(shape) << toString(layout);
    ++kinds[kind];
    // The generator relies on this to choose its level.
    if (ours && mlirAcceptsSubgroupLevel(shape, layout)) {
      ASSERT_TRUE(theirs);
    }
  }
  EXPECT_EQ(kinds.size(), 5U) << testing::PrintToString(kinds);
  EXPECT_GT(kinds["both accept"], 1000);
  EXPECT_GT(kinds["both refuse"], 1000);
}

} // namespace xetune
