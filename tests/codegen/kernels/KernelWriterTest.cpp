#include "codegen/kernels/KernelWriter.h"
#include "codegen/kernels/Generate.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

#include <random>
#include <sstream>

namespace xetune {
using namespace testing;

/// Has MLIR fold the operations behind a value, with the workgroup's id as
/// `id`.
static mlir::Attribute evaluate(mlir::Value value, int64_t id) {
  mlir::Operation *op = value.getDefiningOp();
  if (mlir::isa<mlir::gpu::BlockIdOp>(op))
    return mlir::IntegerAttr::get(value.getType(), id);
  llvm::SmallVector<mlir::Attribute> operands;
  for (mlir::Value operand : op->getOperands())
    operands.push_back(evaluate(operand, id));
  llvm::SmallVector<mlir::OpFoldResult> folded;
  EXPECT_TRUE(mlir::succeeded(op->fold(operands, folded)));
  auto other = mlir::dyn_cast<mlir::Value>(folded.front());
  return other ? evaluate(other, id)
               : mlir::cast<mlir::Attribute>(folded.front());
}

TEST(Index, FoldingKeepsTheValueAndItsFacts) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    KernelWriter w(findTarget("b580"), 128);
    w.begin("f", {}, {40, 1, 1}, 1);
    auto id = int64_t(random() % 40);
    auto valueOf = [&](mlir::Value value) {
      return int64_t(mlir::cast<mlir::IntegerAttr>(evaluate(value, id))
                         .getValue()
                         .getZExtValue());
    };
    Index x(w.b, w.workgroupId(0).variable, 1,
            round % 2 ? 39 : Index::kUnbounded);
    std::vector<std::pair<Index, int64_t>> pool = {
        {x, id}, {x * 4 + 3, id * 4 + 3}, {0, 0}, {1, 1}, {6, 6}, {16, 16}};
    while (pool.size() < 14) {
      auto [a, left] = pool[random() % pool.size()];
      auto [b, right] = pool[random() % pool.size()];
      ASSERT_EQ(valueOf((a < b).value(w.b)), left < right);
      std::vector<std::pair<Index, int64_t>> results = {
          {a + b, left + right},
          {a * b, left * right},
          {minimum(a, b), std::min(left, right)},
          {narrow(a), left},
          {widen(a), left}};
      if (left >= right)
        results.emplace_back(a - b, left - right);
      if (right > 0)
        results.insert(results.end(),
                       {{a / b, left / right}, {a % b, left % right}});
      const auto &[index, value] = results[random() % results.size()];
      ASSERT_EQ(valueOf(index.as(w.b, w.b.getIndexType())), value);
      if (index.variable) {
        int64_t part = value - index.constant;
        ASSERT_EQ(part % index.multiple, 0);
        ASSERT_TRUE(index.most == Index::kUnbounded ||
                    (part >= 0 && part <= index.most));
      }
      if (value < 1000)
        pool.emplace_back(index, value);
    }
  }
}

TEST(KernelWriter, ANameDoesNotHideAnArgument) {
  KernelWriter w(findTarget("b580"), 128);
  w.begin("f", {{.name = "sum", .type = ElementType::F32, .shape = {4}}},
          {4, 1, 1}, 1);
  w.when(let("sum", w.workgroupId(0) + 1) < 2,
         [&] { mlir::gpu::BarrierOp::create(w.b); });
  EXPECT_THAT(w.finish().xegpu,
              HasSubstr("%sum_0 = arith.addi %block_id_x, %c1"));
}

TEST(KernelWriter, EachScalarConstantIsWrittenOnce) {
  auto kernel = onTarget(gemm(300, 200, 328, {{"epilogue", Strings{"gelu"}}}));
  std::istringstream lines(
      generate(*kernel, completed(*kernel, {{"split_k", 1}})).xegpu);
  std::set<std::string> constants;
  for (std::string line; std::getline(lines, line);)
    if (size_t at = line.find("arith.constant");
        at != std::string::npos && line.find("dense") == std::string::npos) {
      EXPECT_TRUE(constants.insert(line.substr(at)).second) << line;
    }
  EXPECT_GT(constants.size(), 5U);
}

} // namespace xetune
