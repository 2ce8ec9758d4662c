#include "codegen/kernels/KernelWriter.h"
#include "codegen/compiler/Lowering.h"
#include "codegen/compiler/llvm/Spirv.h"
#include "codegen/kernels/Blocks.h"
#include "codegen/kernels/Generate.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

#include <random>
#include <sstream>

namespace xetune {
using namespace testing;

static int64_t evaluate(const IndexExpr &expr, int64_t x) {
  if (expr.operands.empty())
    return expr.text == "%x" ? x : std::stoll(expr.text);
  int64_t a = evaluate(*expr.operands.front(), x);
  int64_t b = evaluate(*expr.operands.back(), x);
  for (const IndexExpr::Ref &operand : expr.operands)
    EXPECT_EQ(operand->type == expr.type, expr.text != "index_cast");
  if (expr.text == "divui" || expr.text == "remui")
    return expr.text == "divui" ? a / b : a % b;
  const std::map<std::string, int64_t> results = {{"index_cast", a},
                                                  {"addi", a + b},
                                                  {"subi", a - b},
                                                  {"muli", a * b},
                                                  {"minui", std::min(a, b)}};
  return results.at(expr.text);
}

TEST(Index, FoldingKeepsTheValueAndTheTypesAgree) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    int64_t x = int64_t(random() % 40);
    std::vector<std::pair<Index, int64_t>> pool = {
        {Index::named("%x"), x}, {0, 0}, {1, 1}, {6, 6}, {16, 16}};
    while (pool.size() < 14) {
      auto [a, left] = pool[random() % pool.size()];
      auto [b, right] = pool[random() % pool.size()];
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
      ASSERT_EQ(evaluate(*index.as("index"), x), value);
      if (value < 1000)
        pool.emplace_back(index, value);
    }
  }
}

static std::string textOf(const KernelWriter &w) {
  return KernelWriter::finish({&w}, onTarget(gemm(8, 16, 16))->target, 256)
      .xegpu;
}

TEST(KernelWriter, AValueIsReusedOnlyWhereItIsInScope) {
  KernelWriter w("f", {}, {4, 1, 1}, 1, KernelWriter::Level::Lane);
  Index row = w.workgroupId(0) * 8;
  w.when(row < 16, [&] { EXPECT_EQ(w.valueOf(row / 3), w.valueOf(row / 3)); });
  w.let("row", row / 3);
  w.let("row", row + 1);
  EXPECT_THAT(textOf(w), HasSubstr(R"(
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c3 = arith.constant 3 : index
    %c1 = arith.constant 1 : index
    %wg_id_x = gpu.block_id x
    %0 = arith.muli %wg_id_x, %c8 : index
    %1 = arith.cmpi ult, %0, %c16 : index
    scf.if %1 {
      %2 = arith.divui %0, %c3 : index
    }
    %row = arith.divui %0, %c3 : index
    %row_1 = arith.addi %0, %c1 : index
    gpu.return)"));
}

TEST(KernelWriter, ANameDoesNotHideAnArgument) {
  KernelWriter w("f", {{.name = "sum", .type = ElementType::F32, .shape = {4}}},
                 {4, 1, 1}, 1, KernelWriter::Level::Lane);
  w.let("sum", w.workgroupId(0) + 1);
  EXPECT_THAT(textOf(w), HasSubstr("%sum_1 = arith.addi %wg_id_x, %c1"));
}

TEST(KernelWriter, EachConstantIsWrittenOnce) {
  auto kernel = onTarget(gemm(300, 200, 328, {{"epilogue", Strings{"gelu"}}}));
  std::istringstream lines(
      generate(*kernel, completed(*kernel, {{"split_k", 1}})).xegpu);
  std::set<std::string> constants;
  for (std::string line; std::getline(lines, line);)
    if (size_t at = line.find("arith.constant"); at != std::string::npos) {
      EXPECT_TRUE(constants.insert(line.substr(at)).second) << line;
    }
  EXPECT_GT(constants.size(), 5U);
}

TEST(Blocks, AMatrixMayHaveARunTimeHeight) {
  Tensor y{.name = "Y", .type = ElementType::F32, .shape = {64, 32}};
  KernelWriter w("f", {y}, {4, 1, 1}, 1, KernelWriter::Level::Lane);
  Matrix matrix = matrixOf(w, y);
  matrix.shape[0] = w.let("rows", w.workgroupId(0) + 1);
  storeTile(w, matrix, {}, w.splat(1, y.type, {8}));
  EXPECT_THAT(textOf(w), HasSubstr("shape: [%rows, 32], strides: [32, 1]"));
  EXPECT_THAT(llvmAssembly(Lowering(60)
                               .lower({.xegpu = textOf(w)},
                                      findTarget("b580").architecture)
                               .bitcode),
              ContainsRegex("call .*block_write.*, i32 128, i32 %[0-9]+, "));
}

} // namespace xetune
