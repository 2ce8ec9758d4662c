// Each fault is put into a real kernel, which then runs on the cpu device.
#include "measure/Verifier.h"
#include "codegen/compiler/Toolchain.h"
#include "codegen/compiler/llvm/Spirv.h"
#include "codegen/kernels/Generate.h"
#include "space/Error.h"
#include "tests/Support.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

#include <gmock/gmock.h>

#include <regex>

namespace xetune {
using namespace testing;
using namespace std::string_literals;

static std::string replaced(std::string text, const std::string &from,
                            const std::string &to) {
  EXPECT_THAT(text, HasSubstr(from));
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos;
       at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

class Verification : public Test {
protected:
  void build(const Problem &problem, Config config = {}) {
    config.insert({{"wg_m", 16},
                   {"wg_n", 32},
                   {"sg_m", 8},
                   {"sg_n", 16},
                   {"k_tile", 32},
                   {"prefetch_a_nb", 0},
                   {"prefetch_b_nb", 0}});
    buildAny(problem, config);
  }

  void buildAny(const Problem &problem, const Config &config = {}) {
    verifier.reset();
    kernel = onTarget(problem);
    point = completed(*kernel, config);
    candidate = compiler.compile(*kernel, point);
    verifier.emplace(*kernel, 1);
  }

  void editXegpu(const std::string &from, const std::string &to) {
    KernelSource source = generate(*kernel, point);
    source.xegpu = replaced(candidate.xegpu, from, to);
    candidate = compiler.compile(source, kernel->target);
  }

  void editLlvm(const std::string &from, const std::string &to,
                bool isPattern = false,
                std::regex_constants::match_flag_type flags = {}) {
    std::string text = llvmAssembly(candidate.bitcode);
    text = isPattern ? std::regex_replace(text, std::regex(from), to, flags)
                     : replaced(text, from, to);
    llvm::LLVMContext context;
    llvm::SMDiagnostic error;
    auto module = llvm::parseAssemblyString(text, error, context);
    ASSERT_TRUE(module) << error.getMessage().str();
    candidate.bitcode.clear();
    llvm::raw_string_ostream out(candidate.bitcode);
    llvm::WriteBitcodeToFile(*module, out);
  }

  /// Passes the results of dpas through f16.
  void narrowDpas(std::regex_constants::match_flag_type which = {}) {
    editLlvm(R"(%(\w+) = (call [^\n]*matrix_mad[^\n]*))",
             "%sum$1 = $2\n%half$1 = fptrunc <8 x float> %sum$1 to <8 x half>"
             "\n%$1 = fpext <8 x half> %half$1 to <8 x float>",
             /*isPattern=*/true, which);
  }

  std::string verdict(const std::string &selector = "cpu") {
    auto device = openDevice(selector);
    try {
      return verifier->verify(*device, *device->load(candidate), point);
    } catch (const CandidateError &error) {
      EXPECT_EQ(error.status, Status::WrongResult);
      return error.what();
    }
  }

  Toolchain compiler{std::nullopt, Cache("", 0)};
  std::unique_ptr<Kernel> kernel;
  Point point{};
  Candidate candidate;
  std::optional<Verifier> verifier;
};

TEST_F(Verification, CatchesLanesThatHoldTheWrongColumns) {
  build(gemm(32, 64, 32), {{"load_a_m", 8}, {"load_a_k", 32}});
  ASSERT_EQ(verdict(), "cpu, in full");
  // As with a 32-wide block, lane l now gets columns 2l and 2l + 1.
  editLlvm("read_16b_8r16x2cPU3AS1viiiDv2_iPt",
           "read_32b_8r16x1cPU3AS1viiiDv2_iPj");
  EXPECT_THAT(verdict(), HasSubstr("elements are wrong"));
}

TEST_F(Verification, CatchesOneDroppedStepOfALongK) {
  // Rounding allows an error of hundreds here, so only exact sums can show it.
  build(gemm(16, 32, 65536, {{"out", "bf16"s}}));
  ASSERT_EQ(verdict(), "cpu, in full");
  editXegpu("constant 65536 :", "constant 65504 :");
  EXPECT_THAT(verdict(), HasSubstr("wrong on small integers"));
}

TEST_F(Verification, CatchesANarrowAccumulatorAtAnyK) {
  for (int64_t k : {64, 16384})
    for (const std::string &out : {"f32"s, "f16"s}) {
      build(gemm(16, 32, k, {{"out", out}}));
      ASSERT_EQ(verdict(), "cpu, in full");
      narrowDpas();
      EXPECT_THAT(verdict(), HasSubstr("elements are wrong")) << k << out;
    }
}

TEST_F(Verification, CatchesTheLowestBitOfAnOperandAtAnyK) {
  for (const std::string &dtype : {"f16"s, "bf16"s}) {
    build(gemm(16, 32, 65536, {{"dtype", dtype}}));
    ASSERT_EQ(verdict(), "cpu, in full");
    editLlvm(R"(%(\w+) = (call [^\n]*matrix_mad[^(]*)\(<8 x i16> (%\w+))",
             "%even$1 = and <8 x i16> $3, splat (i16 -2)\n"
             "%$1 = $2(<8 x i16> %even$1",
             /*isPattern=*/true);
    EXPECT_THAT(verdict(), HasSubstr("elements are wrong")) << dtype;
  }
}

TEST_F(Verification, CatchesTheLowestBitOfAPartialSum) {
  for (const std::string &dtype : {"f16"s, "bf16"s}) {
    build(gemm(16, 256, 2080, {{"dtype", dtype}}), {{"k_slices", 2}});
    ASSERT_EQ(verdict(), "cpu, in full");
    editLlvm(R"(%(\w+) = (call [^\n]*matrix_mad[^\n]*))",
             "%sum$1 = $2\n%bits$1 = bitcast <8 x float> %sum$1 to <8 x i32>\n"
             "%even$1 = and <8 x i32> %bits$1, splat (i32 -2)\n"
             "%$1 = bitcast <8 x i32> %even$1 to <8 x float>",
             /*isPattern=*/true);
    EXPECT_THAT(verdict(), HasSubstr("elements are wrong")) << dtype;
  }
}

TEST_F(Verification, CatchesTiesThatAreRoundedTheWrongWay) {
  Problem rope = canonical(
      {.kernel = "rope",
       .keys = {
           {"tokens", 2}, {"heads", 1}, {"head_dim", 32}, {"dtype", "bf16"s}}});
  for (const Problem &problem :
       {rope, gemm(8, 16, 64, {{"dtype", "i8"s}, {"out", "bf16"s}})}) {
    buildAny(problem);
    ASSERT_EQ(verdict(), "cpu, in full");
    editLlvm("32767", "32768");
    EXPECT_THAT(verdict(), HasSubstr("elements are wrong")) << problem.kernel;
  }
}

TEST_F(Verification, CatchesAFaultThatAttentionMendsBesideANan) {
  buildAny(canonical(
      {.kernel = "attention",
       .keys = {
           {"seq", 8}, {"head_dim", 16}, {"causal", true}, {"scale", 0.003}}}));
  ASSERT_EQ(verdict(), "cpu, in full");
  // Only the first scores, and not those that are computed again.
  narrowDpas(std::regex_constants::format_first_only);
  EXPECT_THAT(verdict(), HasSubstr("elements are wrong"));
}

TEST_F(Verification, CatchesAFaultThatMakesNansOfNegativeKeys) {
  buildAny(canonical({.kernel = "attention",
                      .keys = {{"seq", 16},
                               {"head_dim", 64},
                               {"causal", true},
                               {"dtype", "bf16"s}}}));
  ASSERT_EQ(verdict(), "cpu, in full");
  editLlvm(R"(%(\w+) = (load <8 x i32>[^\n]*))",
           "%all$1 = $2\n%low$1 = trunc <8 x i32> %all$1 to <8 x i16>\n"
           "%$1 = sext <8 x i16> %low$1 to <8 x i32>",
           /*isPattern=*/true, std::regex_constants::format_first_only);
  EXPECT_THAT(verdict(), HasSubstr("on small integers"));
}

TEST_F(Verification, CatchesAnUnwrittenTileAfterARightRun) {
  for (const std::string &dtype : {"f16"s, "i8"s}) {
    build(gemm(32, 64, 64, {{"dtype", dtype}}));
    ASSERT_EQ(verdict(), "cpu, in full");
    --candidate.signature.launches[0].grid[0].value;
    EXPECT_THAT(verdict(),
                AllOf(HasSubstr("512 of 2048"), HasSubstr("never written")));
  }
}

TEST_F(Verification, CatchesAMisalignedPitch) {
  build(gemm(32, 64, 40));
  editLlvm("i32 80, i32 32, i32 80,", "i32 72, i32 32, i32 72,");
  EXPECT_THAT(verdict(), HasSubstr("the pitch must be a multiple of 16 bytes"));
}

TEST_F(Verification, CatchesAPitchThatTheMessageCannotHold) {
  build(gemm(32, 64, 40));
  editLlvm("i32 80, i32 32, i32 80,", "i32 80, i32 32, i32 16777216,");
  EXPECT_THAT(verdict(), HasSubstr("the pitch must be below 2^24 bytes"));
}

TEST_F(Verification, CatchesATransformThatOnlyOneArchitectureGetsWrong) {
  build(gemm(32, 64, 1001));
  ASSERT_EQ(verdict(), "cpu, in full");
  candidate.architecture = findTarget("max1100").architecture;
  EXPECT_THAT(verdict(),
              HasSubstr("1001 rows, which end inside a 32-bit word"));
}

TEST_F(Verification, CatchesAccessesOutsideTheTensors) {
  build(gemm(32, 64, 64));
  editXegpu("shape : [32, 64]", "shape : [33, 64]");
  EXPECT_THAT(verdict(), HasSubstr("reaches outside"));
  build(gemm(32, 64, 33));
  editXegpu("shape : [32, 33]", "shape : [32, 40]");
  EXPECT_THAT(verdict(), HasSubstr("a load is outside every tensor"));
}

TEST_F(Verification, CatchesLanesThatDisagreeOnAMessage) {
  build(gemm(32, 64, 64));
  editLlvm("_Z16get_sub_group_id", "_Z22get_sub_group_local_id");
  EXPECT_THAT(verdict(), HasSubstr("the lanes pass different arguments"));
}

TEST_F(Verification, CatchesASlightlyWrongEpilogue) {
  build(gemm(32, 64, 64, {{"epilogue", Strings{"gelu"}}}));
  ASSERT_EQ(verdict(), "cpu, in full");
  editXegpu("0.70710676", "0.70810676");
  EXPECT_THAT(verdict(), HasSubstr("elements are wrong"));
}

TEST_F(Verification, PassesMxfp4WithPartsWhollyPastTheEndOfK) {
  for (const std::string &dtype : {"f16"s, "bf16"s})
    for (const char *parts : {"split_k", "k_slices"}) {
      build(canonical(
                {.kernel = "scaled_matmul",
                 .keys = {{"m", 16}, {"n", 64}, {"k", 96}, {"dtype", dtype}}}),
            {{"k_tile", 64}, {parts, 4}});
      EXPECT_EQ(verdict(), "cpu, in full") << dtype << " " << parts;
    }
}

TEST_F(Verification, CatchesMxfp4WeightsFarBelowTheirColumnsLargestScale) {
  for (const std::string &dtype : {"f16"s, "bf16"s})
    for (bool transposed : {false, true}) {
      build(canonical({.kernel = "scaled_matmul",
                       .keys = {{"m", 16},
                                {"n", 64},
                                {"k", 160},
                                {"dtype", dtype},
                                {"transpose_b", transposed}}}),
            {{"k_tile", 64}, {"k_slices", transposed ? 2 : 1}});
      EXPECT_EQ(verdict(), "cpu, in full") << dtype << " " << transposed;
      if (dtype != "f16")
        continue;
      // The kernel now trusts f16 down to 2^-29 of the largest scale.
      editXegpu("dense<6>", "dense<1>");
      EXPECT_THAT(verdict(), HasSubstr("inputs of wide range")) << transposed;
    }
}

TEST_F(Verification, CatchesMxfp4ScalesAtTheTopOfTheirRange) {
  build(canonical({.kernel = "scaled_matmul",
                   .keys = {{"m", 16}, {"n", 128}, {"k", 64}}}),
        {{"k_tile", 64}});
  ASSERT_EQ(verdict(), "cpu, in full");
  // The byte 254 is now taken for a NaN's neighbour.
  editXegpu("dense<254>", "dense<253>");
  EXPECT_THAT(verdict(), HasSubstr("on small integers"));
}

TEST_F(Verification, RestoresAnAccumulatedOutput) {
  build(gemm(32, 64, 64, {{"accumulate", true}}));
  EXPECT_EQ(verdict(), "cpu, in full");
  EXPECT_EQ(verdict(), "cpu, in full");
}

TEST_F(Verification, SamplesTheCornersOfALargeProblem) {
  build(gemm(1000, 1000, 4096), {{"wg_swizzle", 4}, {"split_k", 2}});
  EXPECT_THAT(verdict(), HasSubstr("sampled workgroup tiles"));
  editXegpu("shape : [1000, 1000]", "shape : [999, 1000]");
  EXPECT_THAT(verdict(), HasSubstr("C[999, 0]"));
}

TEST_F(Verification, DrawsOnlyTheRowsThatAGatherReads) {
  buildAny(
      canonical({.kernel = "gather",
                 .keys = {{"rows", 250'000}, {"cols", 1024}, {"count", 3}}}));
  EXPECT_EQ(verdict(), "cpu, in full");
  EXPECT_FALSE(verifier->buffers().front().isComplete());
}

TEST_F(Verification, SamplesTilesFromAllOverALargeProblem) {
  build(gemm(16L * 65, 32L * 129, 32), {{"wg_swizzle", 1}});
  std::vector<OutputPiece> pieces = kernel->samplePieces(point);
  std::set<int64_t> rows, columns;
  for (const OutputPiece &piece : pieces) {
    rows.insert(piece.origin[0]);
    columns.insert(piece.origin[1]);
  }
  EXPECT_EQ(rows.size(), 65U);
  EXPECT_GT(columns.size(), 120U);
  EXPECT_THAT(verdict(), StartsWith("cpu, on "));
  EXPECT_FALSE(verifier->buffers().back().isComplete());
}

TEST_F(Verification, OneModuleGivesOneResultOnBothDevices) {
  if (listDevices().size() == builtInDevices().size())
    GTEST_SKIP() << "no OpenCL driver; scripts/test installs one if micromamba "
                    "is present";
  build(gemm(40, 72, 104, {{"transpose_b", true}}), {{"prefetch_a_nb", 1}});
  auto output = [&] {
    auto bytes = verifier->buffers().back().bytes();
    return std::vector(bytes.begin(), bytes.end());
  };
  ASSERT_EQ(verdict(), "cpu, in full");
  auto onCpu = output();
  ASSERT_THAT(verdict("opencl:0"),
              AllOf(StartsWith("opencl:"), EndsWith("in full")));
  EXPECT_EQ(output(), onCpu);
}

} // namespace xetune
