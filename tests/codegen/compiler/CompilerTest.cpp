#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/Toolchain.h"
#include "codegen/system/Files.h"
#include "space/Error.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

#include <filesystem>

namespace xetune {
using namespace testing;

TEST(Builtins, OnlyListedOnesPass) {
  EXPECT_TRUE(parseBuiltin(
      "_Z41intel_sub_group_2d_block_read_16b_8r16x2cPU3AS1viiiDv2_iPt"));
  EXPECT_FALSE(parseBuiltin(
      "_Z41intel_sub_group_2d_block_read_16b_8r32x1cPU3AS1viiiDv2_iPt"));
  EXPECT_FALSE(parseBuiltin(
      "_Z40intel_sub_group_2d_block_read_8b_8r32x1cPU3AS1viiiDv2_iPh"));
  EXPECT_FALSE(
      parseBuiltin("_Z36intel_sub_group_s8_s8_matrix_mad_k32Dv8_sDv8_iS0_"));
  EXPECT_FALSE(parseBuiltin("malloc"));
}

TEST(Cache, MakesEachEntryOnceAndSurvivesDamage) {
  TemporaryFolder folder;
  Cache cache(folder.path(), 1 << 20);
  int made = 0;
  Strings value = {"", std::string("a\0b", 3), "12:"};
  auto get = [&](const Strings &key) {
    return cache.getOrMake(key, [&] { return ++made, value; });
  };
  EXPECT_EQ(get({"a", "b"}), value);
  EXPECT_EQ(get({"a", "b"}), value);
  EXPECT_EQ(made, 1);
  get({"ab"});
  EXPECT_EQ(made, 2);

  for (const auto &entry : std::filesystem::directory_iterator(folder.path()))
    if (std::string text = readFile(entry.path()); !text.empty())
      writeFile(entry.path(), text.replace(4, 1, "X"));
  EXPECT_EQ(get({"a", "b"}), value);
  EXPECT_EQ(made, 3);
}

TEST(Cache, StaysWithinItsSize) {
  TemporaryFolder folder;
  Cache cache(folder.path(), 100'000);
  for (int i = 0; i < 50; ++i)
    cache.getOrMake({std::to_string(i)},
                    [] { return Strings{std::string(10'000, 'x')}; });
  uintmax_t total = 0;
  for (const auto &entry : std::filesystem::directory_iterator(folder.path()))
    total += entry.file_size();
  EXPECT_THAT(total, AllOf(Gt(50'000U), Le(100'000U)));
}

TEST(Compiler, TheHashCoversCodeFlagsAndGrid) {
  Toolchain compiler(std::nullopt, Cache("", 0));
  auto hashOf = [&](int64_t m, Config changes) {
    auto kernel = onTarget(gemm(m, 64, 64));
    changes.insert({{"wg_m", 32},
                    {"wg_n", 32},
                    {"sg_m", 16},
                    {"sg_n", 32},
                    {"k_tile", 32},
                    {"load_a_m", 16},
                    {"load_a_k", 32},
                    {"load_b_k", 32},
                    {"load_b_n", 32},
                    {"prefetch_a_nb", 0},
                    {"prefetch_b_nb", 0}});
    return compiler.compile(*kernel, completed(*kernel, changes)).hash;
  };
  std::string plain = hashOf(64, {});
  EXPECT_EQ(hashOf(64, {{"prefetch_a_m", 32}}), plain);
  EXPECT_NE(hashOf(64, {{"grf", 128}}), plain);
  EXPECT_NE(hashOf(64, {{"load_a_m", 8}}), plain);
  EXPECT_NE(hashOf(96, {}), plain);
}

TEST(Compiler, TheResultDoesNotDependOnWhatWasCompiledBefore) {
  Toolchain compiler(std::nullopt, Cache("", 0));
  std::map<int64_t, std::string> first;
  for (int round = 0; round < 6; ++round)
    for (int64_t n : {10, 64, 33}) {
      auto kernel = onTarget(gemm(8, n, 128));
      std::string hash = compiler.compile(*kernel, defaultConfig(*kernel)).hash;
      EXPECT_EQ(first.try_emplace(n, hash).first->second, hash);
    }
}

TEST(Compiler, RefusesABuiltinThatNoExtensionLists) {
  std::string wideStore = R"(
#l = #xegpu.layout<sg_layout = [1, 1], sg_data = [32, 16], inst_data = [32, 16]>
gpu.module @m [#xevm.target<chip = "bmg">] {
  gpu.func @f(%a: memref<64x64xf16>) kernel {
    %c0 = arith.constant 0 : index
    %d = xegpu.create_nd_tdesc %a : memref<64x64xf16> -> !xegpu.tensor_desc<32x16xf16, #l>
    %v = xegpu.load_nd %d[%c0, %c0] <{layout = #l}> : !xegpu.tensor_desc<32x16xf16, #l> -> vector<32x16xf16>
    xegpu.store_nd %v, %d[%c0, %c0] <{layout = #l}> : vector<32x16xf16>, !xegpu.tensor_desc<32x16xf16, #l>
    gpu.return
  }
})";
  EXPECT_THAT(
      [&] {
        Lowering(kCompileTimeout)
            .lower({.xegpu = wideStore}, findTarget("b580").architecture);
      },
      ThrowsMessage<CandidateError>(HasSubstr("write_16b_32r16x1c")));
}

TEST(Ocloc, AnUndefinedSymbolIsAFailure) {
  std::optional<Ocloc> ocloc = Ocloc::find();
  if (!ocloc)
    GTEST_SKIP() << "no recent ocloc; scripts/setup installs one";
  auto kernel = onTarget(gemm(64, 64, 64, {{"dtype", std::string("i8")}}));
  Candidate candidate =
      Toolchain(ocloc, Cache("", 0)).compile(*kernel, defaultConfig(*kernel));
  std::string spirv = candidate.spirv;
  for (size_t at = 0; (at = spirv.find("i8_i8")) != std::string::npos;)
    spirv.replace(at, 5, "s8_s8");
  EXPECT_THAT(
      [&] {
        ocloc->compile(spirv, "bmg-g21", candidate.buildFlags, kCompileTimeout);
      },
      ThrowsMessage<CandidateError>(HasSubstr("s8_s8")));
}

} // namespace xetune
